import { type OptionNames, optionNames } from "../base/unused-options.js";
import { READ_OPTIONS } from "../posts/option-names.js";
import type { RunOptions } from "../systems/system.js";
import type { InputOptions } from "./input.js";
import type { PredictOptions } from "./predict.js";

export const INPUT_OPTIONS = { ...READ_OPTIONS, claim: true } satisfies OptionNames<InputOptions>;

export const RUN_OPTIONS = optionNames(
  "backend",
  "threads",
  "device",
  "precision",
  "encodings",
  "parses",
  "onProgress",
  "onWarning",
) satisfies OptionNames<RunOptions>;

export const PREDICT_OPTIONS = {
  ...INPUT_OPTIONS,
  ...optionNames("evidence", "emotion", "onProgress"),
} satisfies OptionNames<PredictOptions>;

export const LEARN_OPTIONS = { ...INPUT_OPTIONS, ...optionNames("predicted", "onProgress") };
