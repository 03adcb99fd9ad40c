import type { Command } from "commander";
import type { EncoderStatus } from "../encoder/status.js";
import type { Diagnosis } from "../engine/index.js";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("say what runs on this machine, and how to mend what does not")
    .option("--json", "print JSON")
    .action(run);
}

async function run({ json }: { json?: boolean }): Promise<void> {
  const engine = await (await import("../engine/index.js")).diagnose();
  const encoder = await (await import("../encoder/status.js")).encoderStatus();
  const machine = `${process.version} on ${process.platform}-${process.arch}`;
  if (json) return console.log(JSON.stringify({ node: machine, ...engine, encoder }, null, 2));
  const lines = [["Node", "ok", machine], ...engineLines(engine), ...encoderLines(encoder)];
  for (const [part, state, detail] of lines) console.log(`${part.padEnd(14)}${state.padEnd(9)}${detail}`);
}

function engineLines({ native, webgpu, adapters }: Diagnosis): string[][] {
  const software = ". It is a software driver, so auto prefers native";
  return [
    native.error === undefined
      ? ["native", "ok", `instruction set ${native.instructionSet}, ${native.threads} threads`]
      : ["native", "missing", native.error],
    webgpu.error === undefined
      ? ["webgpu", "ok", `adapter ${webgpu.description}${webgpu.software ? software : ""}`]
      : ["webgpu", "missing", webgpu.error],
    ...adapters.map((name, number) => ["", "", `STANCEGRAPH_GPU=${number} is ${name}`]),
    ["js", "ok", "the float64 reference"],
  ];
}

function encoderLines({ runtime, onnxEncoders, encoder, cached, cache, remedy }: EncoderStatus): string[][] {
  return [
    runtime.backend === "js"
      ? ["runtime", "slow", "encoders run in JavaScript until the addon is built"]
      : ["runtime", "ok", `encoders run on instruction set ${runtime.instructionSet}`],
    ["encoder", cached ? "ok" : "missing", cached ? `${encoder}, in ${cache}` : `${encoder}. ${remedy}`],
    ["ONNX encoders", onnxEncoders.error ? "missing" : "ok", onnxEncoders.error ?? "through transformers.js"],
  ];
}
