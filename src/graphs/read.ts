// A graph of the user's own embeddings, from JSON or safetensors. The engine checks what the numbers mean.
import { InputError } from "../base/errors.js";
import { quoted } from "../base/wording.js";
import { postWidth } from "../engine/link-models.js";
import type { Graph } from "../engine/types.js";
import { postSchema } from "../posts/columns.js";
import { checkReadable, openBytes } from "../posts/formats/bytes.js";
import { openText } from "../posts/formats/text.js";
import { Source } from "../posts/source.js";
import { readSafetensors } from "../tensor/safetensors.js";
import type { Tensor, Weights } from "../tensor/tensor.js";

export type GraphSettings = Partial<Pick<Graph, "model" | "dim" | "maxChain">>;

interface Contents {
  settings: Record<string, unknown>;
  tensors: Weights;
}

const SETTINGS = { model: "--ke", dim: "--dim", maxChain: "--max-chain" };
const POSTS = ["known", "unknown", "pool"];
const ARRAYS = ["agree", "disagree", "core", "knownStances", ...POSTS];
const OPTIONAL = ["core", "pool"];

/** JSON is parsed whole, and takes many times its size in memory. */
const MOST_JSON_CHARACTERS = 400e6;

/** A flat list of numbers, or equal lists of them down to a depth of three. */
function tensorOf(field: string, value: unknown): Tensor {
  const dims: number[] = [];
  let items = [value];
  while (Array.isArray(items[0]) && dims.length < 3) {
    const { length } = items[0];
    if (items.some((item) => !Array.isArray(item) || item.length !== length)) {
      throw new InputError(`the rows of ${field} differ in length.`);
    }
    dims.push(length);
    items = items.length === 1 ? items[0] : items.flat();
  }
  if (dims.length === 0) throw new InputError(`${field} must be a list of numbers.`);
  const other = items.findIndex((item) => typeof item !== "number");
  if (other >= 0) throw new InputError(`${field}[${other}] is not a number.`);
  return { data: new Float32Array(items as number[]), dims };
}

function parseJson(text: string): Contents {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    throw new InputError(`it is not JSON (${(error as Error).message}). Give JSON, or a file named .safetensors.`);
  }
  if (typeof parsed !== "object" || parsed === null || Array.isArray(parsed)) {
    throw new InputError("it must hold one JSON object, the graph.");
  }
  const fields = Object.entries(parsed).filter(([, value]) => value !== null);
  const arrays = fields.filter(([field, value]) => ARRAYS.includes(field) || Array.isArray(value));
  return {
    settings: Object.fromEntries(fields),
    tensors: Object.fromEntries(arrays.map(([field, value]) => [field, tensorOf(field, value)])),
  };
}

async function readText(source: Source): Promise<string> {
  const reading = new AbortController();
  try {
    let text = "";
    for await (const chunk of (await openText((await openBytes(source, reading.signal)).chunks, source)).chunks) {
      text += chunk;
      if (text.length > MOST_JSON_CHARACTERS) throw source.error("it is over 400 MB of JSON. Save it as safetensors.");
    }
    return text;
  } finally {
    reading.abort();
  }
}

function graphOf({ settings, tensors }: Contents, given: GraphSettings): Graph {
  // A misspelt pool would otherwise change the scores in silence.
  const stray = Object.keys(tensors).find((field) => !ARRAYS.includes(field));
  if (stray) throw new InputError(`${quoted(stray)} is not one of a graph's arrays, ${ARRAYS.join(", ")}.`);
  const missing = ARRAYS.find((field) => !tensors[field] && !OPTIONAL.includes(field));
  if (missing)
    throw new InputError(`it has no ${missing}. A graph needs agree, disagree, known, knownStances and unknown.`);

  const [model, dim, maxChain] = Object.entries(SETTINGS).map(([field, option]) => {
    const value = given[field as keyof GraphSettings] ?? settings[field];
    if (value === undefined) throw new InputError(`it has no ${field}. Add it, or give ${option}.`);
    if (typeof value !== "string") return value;
    // Papers write "TransMS", and safetensors' metadata is all text.
    return field === "model" ? value.trim().toLowerCase() : Number(value);
  }) as [Graph["model"], number, number];

  for (const field of POSTS) {
    const dims = tensors[field]?.dims ?? [];
    if (dims.length > 1 && dims[0] * postWidth(model, dim) !== tensors[field].data.length) {
      throw new InputError(
        `${field} is ${dims.join(" × ")}, but each row must be a post of ${postWidth(model, dim)} numbers.`,
      );
    }
  }
  const stances = tensors.knownStances.data;
  const other = stances.findIndex((stance) => stance !== 0 && stance !== 1);
  if (other >= 0) throw new InputError(`knownStances[${other}] is ${stances[other]}, not 0 (Accept) or 1 (Reject).`);
  const arrays = Object.fromEntries(Object.entries(tensors).map(([field, { data }]) => [field, data]));
  return { ...arrays, model, dim, maxChain, knownStances: new Uint8Array(stances) } as Graph;
}

/** Puts the file's name before what is wrong with its graph. */
export function inFile(path: string, error: unknown): unknown {
  return error instanceof InputError
    ? new InputError(`${path === "-" ? "standard input" : path}: ${error.message}`)
    : error;
}

export function isSafetensors(path: string): boolean {
  return /\.safetensors$/i.test(path);
}

/** `given` overrides the file's settings. */
export async function readGraph(path: string, given: GraphSettings = {}): Promise<Graph> {
  const source = new Source(path, postSchema({}, false), {});
  let contents: () => Contents;
  if (isSafetensors(path)) {
    await checkReadable([path]);
    const { weights, metadata } = await readSafetensors(path);
    contents = () => ({ settings: metadata, tensors: weights });
  } else {
    const text = await readText(source);
    contents = () => parseJson(text);
  }
  try {
    return graphOf(contents(), given);
  } catch (error) {
    throw inFile(path, error);
  }
}
