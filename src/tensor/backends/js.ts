import { pace, type Steps } from "../../base/pace.js";
import { type Backend, KERNELS, type Program, type View } from "../program.js";
import { JS_KERNELS } from "./js-kernels.js";

function* execute({ steps, slotSizes, slots }: Program): Steps {
  const scratch = slotSizes.map((size) => new Float32Array(size));
  function located({ memory, offset, dims, strides }: View): object {
    if (memory.life === "kept") memory.data ??= new Float32Array(memory.size);
    return { data: (memory.data ?? scratch[slots.get(memory) as number]).subarray(offset), dims, strides };
  }
  for (const step of steps) {
    const { writes, reads } = KERNELS[step.kernel];
    const args: Record<string, unknown> = { ...step };
    for (const name of [...writes, ...reads]) args[name] &&= located(args[name] as View);
    yield* JS_KERNELS[step.kernel](args as never) ?? [];
    yield;
  }
}

/** The reference, and what runs where the addon is not built. It gives way to the event loop as it goes. */
export const jsBackend: Backend = {
  name: "js",
  precision: "float32",
  sharesMemory: true,
  tokensPerProgram: 256,
  programsAtOnce: 1,
  packedSize: (outputs, inputs) => outputs * inputs,
  run: (program, signal) => pace(execute(program), signal),
  fetch: async () => {},
  close: async () => {},
};
