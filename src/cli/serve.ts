import { type Command, Option } from "commander";
import { DEFAULT_LIMITS, DEFAULT_PORT } from "../service/http/limits.js";
import { type ServeOptions, serve } from "../service/index.js";
import { positiveInteger } from "./engine-options.js";
import { runUntilStopped } from "./lifetime.js";
import { emotionOption } from "./predict.js";
import { note, warn } from "./progress.js";
import { addRunOptions, withReporting } from "./tasks.js";

async function run(options: ServeOptions & { model: string }): Promise<void> {
  const onReload = (hash: string): void => note(`Took up the changed model, ${hash}.`);
  const server = await withReporting(({ onProgress }) =>
    serve(options.model, { ...options, onProgress, onWarning: warn, onReload }),
  );
  const stopped = runUntilStopped(server, "requests");
  console.log(`Listening on ${server.url}`);
  note(`POST posts to ${server.url}/predict. /openapi.json describes all routes.`);
  await stopped;
}

export function addServeCommand(program: Command): void {
  const { maxBody, maxRows, maxQueue } = DEFAULT_LIMITS;
  const command = program
    .command("serve")
    .description("label posts over HTTP: POST /predict, and GET /health, /ready, /metrics and /openapi.json")
    .requiredOption("--model <folder>", "a trained model, whose changes are taken up")
    .option("--port <n>", "0 takes a free one", Number, DEFAULT_PORT)
    .option("--host <address>", "any but loopback needs a token", "127.0.0.1")
    .addOption(new Option("--token <text>", 'clients send it as "Authorization: Bearer …"').env("STANCEGRAPH_TOKEN"))
    .option("--claims <file>", "the claims, for posts that name none or name theirs by id (default: the model's)")
    .addOption(emotionOption())
    .option("--max-body <bytes>", "of a request, or 413", positiveInteger, maxBody)
    .option("--max-rows <n>", "a request's posts times their claims, or 413", positiveInteger, maxRows)
    .option("--max-queue <rows>", "of all requests in hand, or 503", positiveInteger, maxQueue);
  addRunOptions(command).action(run);
}
