// Every file and folder that a run reads, which no output may be or lie inside.
import { existsSync } from "node:fs";
import { cachedEncoderFolder } from "../encoder/hub/names.js";
import { inputsOf } from "../posts/read.js";
import type { ReadOptions } from "../posts/types.js";
import type { SystemFiles } from "../systems/needs.js";
import { isFiles, type PostSource } from "./input.js";

/** The options, of any command, that name something to read. */
export interface PathOptions extends ReadOptions, SystemFiles {
  dev?: PostSource;
  test?: PostSource;
  model?: string;
  encoder?: string;
  emotion?: boolean | string;
}

/** The files that the posts come from. */
export function postFiles(source: PostSource | undefined, options: ReadOptions = {}): string[] {
  return inputsOf(source !== undefined && isFiles(source) ? source : [], options);
}

export function filesRead(source: PostSource, options: PathOptions): string[] {
  const { dev, test, parses = [], lexicon = [], model = [], encoder, emotion } = options;
  // An encoder that is no folder is a name on the hub, and is read from the cache as the presets' are.
  const encoders = [encoder, emotion].filter((name): name is string => typeof name === "string" && existsSync(name));
  const posts = [postFiles(source, options), postFiles(dev), postFiles(test)];
  return [...posts, parses, lexicon, model, encoders, cachedEncoderFolder("")].flat();
}
