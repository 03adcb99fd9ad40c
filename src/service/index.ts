// Fastify and BullMQ are loaded only by those who call for them.
import type { PostSource } from "../model/input.js";
import type { ClusterOptions } from "./cluster/coordinator.js";
import type { ShardWorker, WorkerOptions } from "./cluster/worker.js";
import type { ServeOptions, Server } from "./http/server.js";

export type { ClusterOptions, ServeOptions, Server, ShardWorker, WorkerOptions };

/** Serves the model in a folder over HTTP, and follows the folder's changes. */
export async function serve(folder: string, options: ServeOptions = {}): Promise<Server> {
  return (await import("./http/server.js")).serve(folder, options);
}

/** Writes the rows that `predictToFile` would, with the work done by workers, and gives their count. */
export async function predictOnCluster(posts: PostSource, out: string, options: ClusterOptions): Promise<number> {
  return (await import("./cluster/coordinator.js")).predictOnCluster(posts, out, options);
}

/** Takes shards from the queue until it is closed. */
export async function startWorker(options: WorkerOptions): Promise<ShardWorker> {
  return (await import("./cluster/worker.js")).startWorker(options);
}
