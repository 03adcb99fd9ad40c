import type { Command } from "commander";
import type { EncoderStatus } from "../encoder/status.js";
import type { Diagnosis } from "../engine/index.js";
import type { GpuStatus } from "../tensor/backends/auto/status.js";
import { withReporting } from "./tasks.js";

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
  const gpu = await withReporting((await import("../tensor/backends/auto/status.js")).gpuStatus);
  const machine = `${process.version} on ${process.platform}-${process.arch}`;
  if (json) return console.log(JSON.stringify({ node: machine, ...engine, encoder, gpu }, null, 2));
  const lines = [["Node", "ok", machine], ...engineLines(engine), ...encoderLines(encoder), ...gpuLines(gpu)];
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

function gpuLines({ choice, reason, gpuRate, cpuRate, refused, file }: GpuStatus): string[][] {
  const rate = (tokens = 0): string => tokens.toLocaleString("en-US", { maximumSignificantDigits: 3 });
  const details = [
    gpuRate && `tokens a second through 12 layers of 768: ${rate(gpuRate)} on the GPU, ${rate(cpuRate)} on the CPU`,
    ...refused.map(({ path, fault }) => `never used: ${path}. ${fault}`),
    file && `delete ${file} to run the trial again`,
  ];
  return [
    ["large jobs", choice ? "gpu" : "cpu", choice ? `auto runs their encoders on the path ${choice}` : `${reason}`],
    ...details.flatMap((detail) => (detail ? [["", "", detail]] : [])),
  ];
}
