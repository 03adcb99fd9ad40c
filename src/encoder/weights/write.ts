// Writes an encoder as a standard Hugging Face folder, in float32.
import { join } from "node:path";
import { writeAtomically } from "../../base/atomic.js";
import { withBackend } from "../../tensor/backends/index.js";
import { Pass } from "../../tensor/pass.js";
import { writeSafetensors } from "../../tensor/safetensors.js";
import { sizeOf, type Weights } from "../../tensor/tensor.js";
import type { RawConfig } from "../architectures/architecture.js";
import { architectureOf } from "../architectures/index.js";
import { CONFIG, copyEncoder, readJson, SAFETENSORS, TOKENIZER_FILES } from "../hub/files.js";
import { HEAD } from "../types.js";
import { namingOf, publishedName } from "./names.js";
import { openStored, type StoredEncoder, storedValue } from "./stored.js";

/** What a config says of its head and of its files, which no longer holds. */
const OUTDATED = /^(architectures|id2label|label2id|_?num_labels|problem_type|(torch_)?dtype|transformers\.js_config)$/;

/** Those of `names`, with any adapters added in. */
export function readWeights(stored: StoredEncoder, names: readonly string[]): Promise<Weights> {
  return withBackend({ precision: "float32" }, async (backend) => {
    const weights: Weights = {};
    for (const name of names) {
      const pass = new Pass(backend);
      const spare = new Float32Array(sizeOf(stored.tensors[name].dims));
      [weights[name]] = await pass.run([await storedValue(pass, stored, name, spare)]);
    }
    return weights;
  });
}

export function encoderNames({ uses }: StoredEncoder): string[] {
  return [...uses.keys()].filter((name) => !name.startsWith(HEAD));
}

/** With `labels` it is a sequence classifier, whose layers are among `weights`. The weights come last. */
export async function writeEncoder(
  { base, config }: StoredEncoder,
  weights: Weights,
  labels: readonly string[] | undefined,
  folder: string,
): Promise<void> {
  const given = Object.entries(await readJson<RawConfig>(base, CONFIG)).filter(([key]) => !OUTDATED.test(key));
  const classifier = labels && {
    ...architectureOf(config).tunedSettings,
    architectures: [namingOf(config).className],
    id2label: { ...labels },
    label2id: Object.fromEntries(labels.map((label, at) => [label, at])),
  };
  await copyEncoder(base, folder, TOKENIZER_FILES);
  await writeAtomically(join(folder, CONFIG), JSON.stringify({ ...Object.fromEntries(given), ...classifier }, null, 2));
  const named = Object.entries(weights).map(([name, tensor]) => [labels ? publishedName(config, name) : name, tensor]);
  await writeSafetensors(join(folder, SAFETENSORS), { weights: Object.fromEntries(named), metadata: { format: "pt" } });
}

/** Any encoder's folder as a whole one, with its adapters added in and its classifier if it has one. */
export async function exportEncoder(from: string, to: string): Promise<void> {
  const stored = await openStored(from);
  const names = [...stored.uses.keys()];
  const labels = names.some((name) => name.startsWith(HEAD)) ? Object.values(stored.config.id2label ?? {}) : undefined;
  await writeEncoder(stored, await readWeights(stored, names).finally(stored.close), labels, to);
}
