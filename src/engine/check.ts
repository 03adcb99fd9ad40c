import { inspect, types } from "node:util";
import { InputError } from "../base/errors.js";
import { inSlices, SLICE, type Steps } from "../base/pace.js";
import { LINK_MODELS, postWidth, relationWidth } from "./link-models.js";
import type { CallOptions, FixedGraph, Links, Space } from "./types.js";

export const LIMITS = {
  dim: 4096,
  /** TuckER's core has dim³ numbers. */
  tuckerDim: 512,
  /** Larger values could overflow float32. TuckER multiplies four of them. */
  magnitude: 1e9,
  tuckerMagnitude: 1e6,
  /** Numbers in the result of `score` or `topK`. */
  results: 2 ** 30,
  threads: 1024,
};

function show(value: unknown): string {
  if (typeof value === "object" && value !== null) return `of type ${value.constructor?.name ?? "Object"}`;
  return inspect(value, { maxStringLength: 40 });
}

function refuse(field: string, wanted: string, value: unknown): never {
  throw new InputError(`${field} must be ${wanted}, but it is ${show(value)}.`);
}

export function checkName(field: string, value: unknown, names: readonly string[]): void {
  if (!names.includes(value as string)) refuse(field, `one of ${names.join(", ")}`, value);
}

export function checkCount(field: string, value: unknown, most: number): void {
  if (!Number.isInteger(value) || (value as number) < 1 || (value as number) > most) {
    refuse(field, `a whole number from 1 ${most === Number.MAX_SAFE_INTEGER ? "up" : `to ${most}`}`, value);
  }
}

export function checkObject(field: string, value: unknown): void {
  if (typeof value !== "object" || value === null) refuse(field, "an object", value);
}

export function checkCallOptions(options: CallOptions): void {
  checkObject("options", options);
  const { signal, onProgress } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal)) refuse("signal", "an AbortSignal", signal);
  if (onProgress !== undefined && typeof onProgress !== "function") refuse("onProgress", "a function", onProgress);
}

function checkFloats(field: string, value: unknown): asserts value is Float32Array {
  if (!(value instanceof Float32Array || types.isFloat32Array(value))) refuse(field, "a Float32Array", value);
}

function checkLength(field: string, value: unknown, length: number, { model, dim }: Space): void {
  checkFloats(field, value);
  if (value.length !== length) {
    throw new InputError(`${field} must hold ${length} numbers for ${model} at dim ${dim}, but holds ${value.length}.`);
  }
}

/** Checks the shape of a list of posts, and counts them. */
export function checkPosts(field: string, posts: unknown, { model, dim }: Space): number {
  checkFloats(field, posts);
  const width = postWidth(model, dim);
  if (posts.length % width !== 0) {
    throw new InputError(
      `${field} holds ${posts.length} numbers, but a post of ${model} at dim ${dim} has ${width}. Give whole posts.`,
    );
  }
  return posts.length / width;
}

function checkSpace(space: Space): void {
  checkName("model", space.model, LINK_MODELS);
  checkCount("dim", space.dim, space.model === "tucker" ? LIMITS.tuckerDim : LIMITS.dim);
  if (space.model === "rotate" && space.dim % 2 !== 0) refuse("dim", "even for rotate", space.dim);
  if (space.model === "tucker") checkLength("core", space.core, space.dim ** 3, space);
}

/** Checks all of a graph but its unknown posts and the values in its arrays. */
export function checkGraphShape(graph: FixedGraph): void {
  checkObject("graph", graph);
  checkSpace(graph);
  const width = relationWidth(graph.model, graph.dim);
  checkLength("agree", graph.agree, width, graph);
  checkLength("disagree", graph.disagree, width, graph);
  checkCount("maxChain", graph.maxChain, Number.MAX_SAFE_INTEGER);
  const known = checkPosts("known", graph.known, graph);
  if (known === 0) throw new InputError("known is empty. A graph needs at least one known post.");
  if (graph.pool !== undefined && checkPosts("pool", graph.pool, graph) < 2) {
    throw new InputError("pool must hold two posts or more. Leave it out to chain through the unknown posts.");
  }
  const stances: unknown = graph.knownStances;
  if (!(stances instanceof Uint8Array || types.isUint8Array(stances))) refuse("knownStances", "a Uint8Array", stances);
  if (stances.length !== known) {
    throw new InputError(`knownStances holds ${stances.length} stances, but known holds ${known} posts.`);
  }
}

function checkStances(stances: Uint8Array, from: number, to: number): void {
  for (let i = from; i < to; i++) {
    if (stances[i] > 1) refuse(`knownStances[${i}]`, "0 (Accept) or 1 (Reject)", stances[i]);
  }
}

export function magnitudeLimit({ model }: Pick<Space, "model">): number {
  return model === "tucker" ? LIMITS.tuckerMagnitude : LIMITS.magnitude;
}

/** What a back end throws when it meets a post that is not finite, or past the limit. */
export function badValue(): InputError {
  return new InputError("A post holds a value that is not a finite number within the limit.");
}

function checkSlice(field: string, values: Float32Array, from: number, to: number, space: Space): void {
  const limit = magnitudeLimit(space);
  for (let i = from; i < to; i++) {
    if (!(Math.abs(values[i]) <= limit)) {
      refuse(`${field}[${i}]`, `a finite number within ±${limit.toExponential()}`, values[i]);
    }
  }
}

type Fields = Record<string, Float32Array | undefined>;

export function* checkValues(space: Space, fields: Fields): Steps {
  for (const field in fields) {
    const values = fields[field];
    if (values === undefined) continue;
    if (values.length <= SLICE) checkSlice(field, values, 0, values.length, space);
    else yield* inSlices(values.length, SLICE, (from, to) => checkSlice(field, values, from, to, space));
  }
}

function coreOf(space: Space): Float32Array | undefined {
  return space.model === "tucker" ? space.core : undefined;
}

export function* checkAllButPosts(graph: FixedGraph): Steps {
  const { agree, disagree, knownStances } = graph;
  yield* checkValues(graph, { agree, disagree, core: coreOf(graph) });
  yield* inSlices(knownStances.length, SLICE, (from, to) => checkStances(knownStances, from, to));
}

export function* checkGraphValues(graph: FixedGraph, unknown?: Float32Array): Steps {
  yield* checkAllButPosts(graph);
  yield* checkValues(graph, { known: graph.known, pool: graph.pool, unknown });
}

/** Checks all of the links but their values, and the size of the result: a matrix, or with `k` that many entries a head. */
export function checkLinksShape(links: Links, k?: { value: number }): void {
  checkObject("links", links);
  checkSpace(links);
  const { relation, heads, tails } = links;
  checkLength("relation", relation, relationWidth(links.model, links.dim), links);
  const rows = checkPosts("heads", heads, links);
  const columns = checkPosts("tails", tails, links);
  if (k) checkCount("k", k.value, Number.MAX_SAFE_INTEGER);
  if (k && k.value > columns) throw new InputError(`k is ${k.value}, but tails holds only ${columns} posts.`);
  const results = rows * (k?.value ?? columns);
  if (results > LIMITS.results) {
    throw new InputError(
      `heads × ${k ? "k" : "tails"} is ${results}, past the limit of ${LIMITS.results} results. Give fewer heads a call.`,
    );
  }
}

export function* checkLinks(links: Links, k?: { value: number }): Steps {
  checkLinksShape(links, k);
  const { relation, heads, tails } = links;
  yield* checkValues(links, { relation, core: coreOf(links), heads, tails });
}
