export { writeAtomically } from "../base/atomic.js";
export { checkConflicts, checkOverlap, duplicateKey } from "./checks.js";
export { readClaims } from "./claims.js";
export { checkOutput, type WriteOptions, writeRows } from "./output/write.js";
export { type PrepareOptions, type PrepareReport, prepare } from "./prepare/index.js";
export { inputsOf, readPosts, readPredictions, streamPosts } from "./read.js";
export { toRow, withClaim } from "./rows.js";
export type { Claim, Format, Post, PredictedPost, ReadOptions, Row, Stance } from "./types.js";
export { STANCES } from "./types.js";
