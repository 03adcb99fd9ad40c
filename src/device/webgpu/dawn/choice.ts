export const NO_ADAPTER =
  "no adapter was found. It needs a GPU with a Vulkan, Metal or Direct3D 12 driver. " +
  "On Linux, install the Vulkan loader (libvulkan1) and the GPU's driver, or use the native back end";

/** The name to ask Dawn for. `wanted` is an adapter's number or a part of its name: "1" is a number, "4090" is not. */
export function chooseAdapter(wanted: string, names: readonly string[]): string {
  if (names.length === 0) throw new Error(NO_ADAPTER);
  const number = /^\d\d?$/.test(wanted)
    ? Number(wanted)
    : names.findIndex((name) => name.toLowerCase().includes(wanted.toLowerCase()));
  const name = names[number];
  if (name === undefined) {
    const all = names.map((each, i) => `${i} (${each})`).join(", ");
    throw new Error(`STANCEGRAPH_GPU is "${wanted}", but the adapters are ${all}`);
  }
  const reached = names.findIndex((other) => other.includes(name));
  if (reached !== number) {
    throw new Error(
      `STANCEGRAPH_GPU asks for adapter ${number} (${name}), but Dawn chooses by name and would take adapter ${reached}. ` +
        "On Linux, install Mesa's Vulkan drivers and set DRI_PRIME to the card's PCI address in its place, " +
        "as in DRI_PRIME=pci-0000_41_00_0 MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE=1",
    );
  }
  return name;
}
