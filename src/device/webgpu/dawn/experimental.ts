// Half precision and matrix units run on a device of their own, so that their toggles cannot harm the core kernels.
import type { Features, MatrixUnit } from "../protocol.js";
import { findAdapter, hasLanguageFeature } from "./adapters.js";
import { Watch } from "./watch.js";

const MATRICES = "chromium-experimental-subgroup-matrix";
const WANTED = ["shader-f16", "subgroups", MATRICES] as GPUFeatureName[];

type Config = Omit<MatrixUnit, "type"> & Record<"componentType" | "resultComponentType", string>;

export async function findFeatures(): Promise<Features> {
  const { features, info } = await findAdapter(true);
  const half = features.has("shader-f16");
  const configs =
    (features.has(MATRICES) && (info as { subgroupMatrixConfigs?: Config[] }).subgroupMatrixConfigs) || [];
  const units = configs.flatMap(({ componentType: type, resultComponentType: result, M, N, K }) =>
    result === "f32" && (type === "f32" || (type === "f16" && half)) ? [{ type, M, N, K } as const] : [],
  );
  const dotProducts = hasLanguageFeature("packed_4x8_integer_dot_product");
  return { dotProducts, half, units, subgroupSize: info.subgroupMaxSize ?? 0 };
}

export async function openExperimental(): Promise<Watch> {
  const adapter = await findAdapter(true);
  const requiredFeatures = WANTED.filter((feature) => adapter.features.has(feature));
  return new Watch(await adapter.requestDevice({ requiredFeatures }));
}
