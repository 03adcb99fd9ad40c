import type { Command } from "commander";
import { counted } from "../base/wording.js";
import { startWorker, type WorkerOptions } from "../service/index.js";
import { addEngineOptions, positiveInteger } from "./engine-options.js";
import { runUntilStopped } from "./lifetime.js";
import { formatDuration, note, warn } from "./progress.js";
import { deviceOption } from "./tasks.js";

/** A command line shows in `ps`, so the password may come from the environment. */
export function redisPassword(): { redisPassword?: string } {
  return { redisPassword: process.env.STANCEGRAPH_REDIS_PASSWORD };
}

async function run(options: WorkerOptions): Promise<void> {
  const worker = await startWorker({
    ...options,
    ...redisPassword(),
    onWarning: warn,
    onShard({ shard, rows, seconds }) {
      const what = `shard ${shard}, ${counted(rows, "row")}`;
      note(seconds === undefined ? `Took ${what}.` : `Labelled ${what}, in ${formatDuration(seconds)}.`);
    },
  });
  const stopped = runUntilStopped(worker, "shard");
  note(`Ready for shards from Redis at ${worker.address}.`);
  await stopped;
}

export function addWorkerCommand(program: Command): void {
  const command = program
    .command("worker")
    .description("label the shards that predict --redis puts in the queue")
    .requiredOption("--redis <url>", "such as redis://host:6379 (password: STANCEGRAPH_REDIS_PASSWORD)")
    .option("--model <folder>", "this machine's copy of the model (default: the folder that predict was given)")
    .option("--lock-seconds <n>", "how long a dead worker keeps its shard (default: 10)", positiveInteger);
  addEngineOptions(command).addOption(deviceOption()).action(run);
}
