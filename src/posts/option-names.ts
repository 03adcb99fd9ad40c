import { type OptionNames, optionNames } from "../base/unused-options.js";
import type { ReadOptions } from "./types.js";

/** The options that say how one file of posts is laid out. */
export const LAYOUT_OPTIONS = optionNames(
  "format",
  "encoding",
  "delimiter",
  "sheet",
  "header",
  "idColumn",
  "textColumn",
  "claimColumn",
  "stanceColumn",
  "premiseColumn",
  "dateColumn",
  "dateOrder",
  "labels",
);

export const READ_OPTIONS = {
  ...LAYOUT_OPTIONS,
  ...optionNames("ignoreLabels", "claims", "texts", "skipBroken", "onWarning"),
} satisfies OptionNames<ReadOptions>;
