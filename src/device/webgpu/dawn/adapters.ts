// Finds adapters. Dawn's binding for Node (src/dawn/node/binding/GPU.cpp) takes the first one whose name contains its
// `adapter` flag, and names them all only in the error for a flag that none contains.
import { create } from "webgpu";
import { addonIfBuilt } from "../../addon.js";
import { chooseAdapter, NO_ADAPTER } from "./choice.js";

/** Dawn and the drivers print warnings while they look for adapters, and have no setting to stop that. */
const silently = addonIfBuilt()?.silently ?? ((work) => work());

/** Collecting one of these would crash the process. */
const instances: GPU[] = [];

/** Half precision on NVIDIA under Vulkan, and matrix units, are hidden without these. */
const EXPERIMENTS = "enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia,use_vulkan_memory_model";

function request(flags: string[]): Promise<GPUAdapter | null> {
  return silently(() => {
    const dawn = create(flags);
    instances.push(dawn);
    // Dawn's OpenGL back ends, which end long loops in silence, are not offered at the default feature level.
    return dawn.requestAdapter({ powerPreference: "high-performance" });
  });
}

/** The adapters' names, in the order that Dawn prefers them. */
export async function listAdapters(): Promise<string[]> {
  const refusal = await request(["adapter=(list them all)"]).then(() => "", String);
  return [...refusal.matchAll(/^ \* backend: '\w+', name: '(.*)'$/gm)].map(([, name]) => name);
}

/** The one that `STANCEGRAPH_GPU` asks for, or else the first. */
export async function findAdapter(experimental = false): Promise<GPUAdapter> {
  const wanted = process.env.STANCEGRAPH_GPU?.trim();
  const flags = wanted ? [`adapter=${chooseAdapter(wanted, await listAdapters())}`] : [];
  const adapter = await request(experimental ? [...flags, EXPERIMENTS] : flags);
  if (!adapter) throw new Error(NO_ADAPTER);
  return adapter;
}

/** Whether every device of an adapter that was found may use this part of WGSL. */
export function hasLanguageFeature(name: string): boolean {
  return instances.every((dawn) => dawn.wgslLanguageFeatures.has(name));
}
