import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { afterEach, vi } from "vitest";
import { readPosts, type TrainOptions, train } from "../../src/index.js";
import { demoFile, tinyModel } from "../encoder/support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export async function trainTiny(out: string, options: Partial<TrainOptions> = {}): Promise<void> {
  const model = await train(demoFile("train"), { preset: "fast", encoder: tinyModel("bert"), out, ...options });
  await model.close();
}

/** Distinct posts. Every fifth names no claim, and so gets all three of the model's. */
export async function samplePosts(count: number) {
  const demo = await readPosts(demoFile("test"));
  return Array.from({ length: count }, (_, at) => {
    const { text, claim } = demo[at % demo.length];
    return { id: `p${at}`, ...(at % 5 > 0 && { claim }), text: `${text} ${at}`, likes: at };
  });
}

export const jsonLines = (rows: unknown[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 10 });

/** Gives a way to start commands, which are killed after each test. */
export function commands() {
  const children: ChildProcess[] = [];
  afterEach(() => {
    for (const child of children.splice(0)) child.kill("SIGKILL");
  });
  return (args: string[], env: NodeJS.ProcessEnv = {}) => {
    const child = spawn(process.execPath, [MAIN, ...args], { env: { ...process.env, ...env } });
    children.push(child);
    const command = {
      child,
      stdout: "",
      stderr: "",
      status: once(child, "close").then(([code]) => code),
      says: (pattern: RegExp) =>
        eventually(() => pattern.exec(command.stdout + command.stderr) ?? Promise.reject(new Error(command.stderr))),
    };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        command[name] += text;
      });
    }
    return command;
  };
}
