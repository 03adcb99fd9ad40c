import { createHash } from "node:crypto";
import { pairKey } from "../posts/checks.js";
import type { Query } from "./system.js";

/** 96 bits of the SHA-256 of a value's JSON. */
export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
}

/** Lets a model recognise a post that it has seen without holding its text. */
export function postHash({ text, claim }: Query): string {
  return hashOf(pairKey({ id: "", text, claim }));
}
