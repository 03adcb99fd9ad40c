// NLI-Tweet-MisT: does the post entail the claim? It needs no labels.
import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import { CONFIG, copyEncoder, readJson } from "../../encoder/hub/files.js";
import { locateEncoder } from "../../encoder/hub/locate.js";
import { openEncoder } from "../../encoder/running/encoder.js";
import { cached } from "../../encoder/running/recent-vectors.js";
import { softmax } from "../../evaluation/calibration.js";
import { asStatement } from "../../language/claims.js";
import { type Runtime, refuseEvidence, type Scorer, type System } from "../system.js";
import { NLI_ENCODER, nliOutputs } from "./labels.js";

const ENCODER_FOLDER = "encoder";

async function locateNli(source: string, runtime: Runtime): Promise<{ folder: string; outputs: number[] }> {
  const folder = await locateEncoder(source, runtime.onProgress);
  const outputs = nliOutputs(await readJson(folder, CONFIG));
  if (outputs) return { folder, outputs };
  throw new InputError(
    `${source} does not classify into entailment, contradiction and neutral. Use one that does, such as ${NLI_ENCODER}.`,
  );
}

export async function openNli(source: string, runtime: Runtime): Promise<Scorer> {
  const { folder, outputs } = await locateNli(source, runtime);
  const encoder = cached(await openEncoder(folder, { ...runtime, output: "logits" }));
  return {
    get precision() {
      return encoder.precision;
    },
    trainedOn: new Set(),
    async score(queries, evidence) {
      refuseEvidence("nli", evidence);
      const logits = await encoder.vectors(queries.map(({ text, claim }) => ({ text, pair: asStatement(claim) })));
      return logits.map((row) => ({ probabilities: softmax(outputs.map((output) => row[output])) }));
    },
    close: encoder.close,
  };
}

export const nli: System = {
  async train({ settings: { encoder = NLI_ENCODER }, runtime, folder }) {
    await copyEncoder((await locateNli(encoder, runtime)).folder, join(folder, ENCODER_FOLDER));
    return { encoder };
  },
  open: (folder, runtime) => openNli(join(folder, ENCODER_FOLDER), runtime),
};
