import { afterAll } from "vitest";
import { loadAddon } from "../../src/device/addon.js";
import { shareGpu } from "../../src/device/webgpu/sharing.js";
import { jsBackend } from "../../src/tensor/backends/js.js";
import { openNativeBackend } from "../../src/tensor/backends/native.js";
import { openWebGpuBackend } from "../../src/tensor/backends/webgpu/backend.js";
import { nameOfPath, offeredPaths } from "../../src/tensor/backends/webgpu/paths.js";
import { gradientsOf } from "../../src/tensor/gradients.js";
import { Pass } from "../../src/tensor/pass.js";
import { rowOf, zeros } from "../../src/tensor/tensor.js";
import { hasWebGpu } from "../engine/helpers.js";

/** Each path and tile that the adapter offers. Its device stays open for the file's tests. */
export async function everyPath() {
  if (!hasWebGpu) return [];
  const { gpu, release } = await shareGpu("tensors");
  afterAll(release);
  return offeredPaths((await gpu.send({ op: "features" })).features);
}

/** Beside the core path, the GPU's differ only in how they pack, so they are marked `onlyPacks`. */
async function gpuBackends() {
  const paths = (await everyPath()).filter(({ tile }) => tile === "small");
  const open = async (path) => ({ ...(await openWebGpuBackend(path)), onlyPacks: path.kind !== "core" });
  return Promise.all(paths.map(async (path) => [`webgpu ${nameOfPath(path)}`, await open(path)]));
}

/** Every back end, in each of its forms, with a name for the test's title. They close after the file's tests. */
export async function everyBackend() {
  const native = loadAddon().tensorInstructionSets.flatMap((instructionSet) =>
    ["float32", "int8"].map((precision) => [
      `native ${instructionSet} in ${precision}`,
      openNativeBackend({ instructionSet, precision, threads: 3 }),
    ]),
  );
  const all = [["js", jsBackend], ...native, ...(await gpuBackends())];
  afterAll(() => Promise.all(all.map(([, backend]) => backend.close())));
  return all;
}

/** The numbers of one value. */
export async function compute(build, backend = jsBackend) {
  const pass = new Pass(backend);
  return (await pass.run([build(pass)]))[0];
}

/** A loss, and the whole gradient of each of `weights` that it depends on. */
export async function differentiate(weights, lossOf, backend = jsBackend) {
  const pass = new Pass(backend, new Set(Object.values(weights)));
  const loss = lossOf(pass);
  const found = gradientsOf(loss);
  const [value, ...parts] = await pass.run([loss, ...found.map((gradient) => gradient.value)]);
  const gradients = {};
  for (const [at, { weight, rows }] of found.entries()) {
    const whole = rows ? zeros(...weight.dims) : parts[at];
    for (const [place, row] of (rows ?? []).entries()) rowOf(whole, row).set(rowOf(parts[at], place));
    gradients[Object.keys(weights).find((name) => weights[name] === weight)] = whole;
  }
  return { loss: value.data[0], gradients };
}

export { relativeError } from "../../src/tensor/tensor.js";
