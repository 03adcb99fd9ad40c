import { hashOf } from "../base/hash.js";
import { pairKey } from "../posts/checks.js";
import type { Query } from "./system.js";

/** Lets a model recognise a post that it has seen without holding its text. */
export function postHash({ text, claim }: Query): string {
  return hashOf(pairKey({ id: "", text, claim }));
}
