import { z } from "zod";
import { InputError } from "../base/errors.js";
import { LINK_MODELS } from "../engine/link-models.js";
import { TASKS } from "../evaluation/tasks.js";
import { CHAINS, LOSSES, PRESET_NAMES, SYSTEM_NAMES } from "./names.js";

const MOST_DIM = 128;
const MOST_CHAIN = 1024;

const schema = z.object({
  system: z.enum(SYSTEM_NAMES).default("lacrscore"),
  task: z.enum(TASKS).default("stance"),
  preset: z.enum(PRESET_NAMES).default("default"),
  /** The link model. */
  ke: z.enum(LINK_MODELS).default("transms"),
  /** A name on the hub or a folder, in place of the preset's last encoder. */
  encoder: z.string().min(1).optional(),
  seed: z.int().min(0).default(1),
  dim: z.int().min(1).max(MOST_DIM).default(8),
  /** The longest chain, L. Default: chosen on dev. */
  maxChain: z.int().min(1).max(MOST_CHAIN).optional(),
  chains: z.enum(CHAINS).default("pool"),
  /** Of fine-tuning. Default: the preset's. */
  epochs: z.int().min(1).optional(),
  /** The tuned encoders' learning rate, or the head's where none is tuned. Default: the preset's, or by the encoder's size. */
  rate: z.number().positive().max(1).optional(),
  /** A classifier's encoder reads the post without its claim. */
  postOnly: z.boolean().default(false),
  /** Of bart-syntax. */
  loss: z.enum(LOSSES).default("mixed"),
  /** Stores the known posts' text, for evidence. */
  keepText: z.boolean().default(false),
});

/** The choices that shape a model. */
export type Settings = z.output<typeof schema>;
export type SettingsInput = z.input<typeof schema>;

export function parseSettings(options: SettingsInput): Settings {
  const { data, error } = schema.safeParse(options);
  if (error) throw new InputError(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}.`).join(" "));
  if (data.ke === "rotate" && data.dim % 2 === 1) throw new InputError("RotatE pairs its numbers: give an even dim.");
  return data;
}
