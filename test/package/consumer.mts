// What a user's strict TypeScript must accept and refuse. It is compiled, and never run.
import { BackendError, evaluate, InputError, loadModel, readPosts, type Stance, train } from "stancegraph";
import { createEngine, type Graph } from "stancegraph/engine";

export async function label(): Promise<Stance | undefined> {
  await train(await readPosts("train.csv"), { preset: "fast", out: "model" });
  await evaluate("test.csv", { model: "model" });
  const model = await loadModel("model");
  // @ts-expect-error
  await model.predict(42);
  return (await model.predict([{ id: "1", claim: "masks", text: "Mask up." }]))[0]?.stance;
}

export async function score(graph: Graph): Promise<Float64Array> {
  // @ts-expect-error
  await createEngine({ backend: "cuda" });
  return (await (await createEngine()).acs(graph)).accept;
}

export const isOurs = (error: unknown): boolean => error instanceof InputError || error instanceof BackendError;
