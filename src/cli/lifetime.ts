import { note } from "./progress.js";

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/** Runs until SIGTERM or Ctrl-C, then lets the service finish its work. A second signal ends it at once. */
export async function runUntilStopped(service: { close(): Promise<void> }, work: string): Promise<void> {
  await new Promise<void>((resolve) => {
    const stop = (): void => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
  note(`Stopping after the ${work} in hand.`);
  await service.close();
}
