/** The commands that stream, or run for long, and whose memory should not grow with their input. */
export const LEAN_COMMANDS = ["predict", "search", "serve", "worker"];

/**
 * V8 lets garbage grow to three times the live heap before it collects, which was most of these commands' memory.
 * The setting is for the whole process, so the library leaves it to its host.
 */
export async function keepHeapLean(): Promise<void> {
  (await import("node:v8")).setFlagsFromString("--heap-growing-percent=30");
}
