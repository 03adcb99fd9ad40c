import { readSafetensors, writeSafetensors } from "../../tensor/safetensors.js";
import { underPrefix, type Weights, withPrefix } from "../../tensor/tensor.js";

export interface Epoch {
  loss: number;
  devScore: number;
}

/** All that fine-tuning changes as it goes. */
export interface Checkpoint {
  /** Those that learn. */
  weights: Weights;
  moments: Weights;
  step: number;
  /** Summed over the epoch in hand. */
  loss: number;
  epochs: Epoch[];
}

export async function saveCheckpoint(path: string, { weights, moments, ...counters }: Checkpoint): Promise<void> {
  const tensors = { ...withPrefix("weights.", weights), ...withPrefix("moments.", moments) };
  await writeSafetensors(path, { weights: tensors, metadata: { counters: JSON.stringify(counters) } });
}

export async function loadCheckpoint(path: string): Promise<Checkpoint> {
  const { weights: tensors, metadata } = await readSafetensors(path);
  const weights = underPrefix("weights.", tensors);
  const moments = underPrefix("moments.", tensors);
  return { weights, moments, ...JSON.parse(metadata.counters) };
}
