#!/usr/bin/env node
import { Command } from "commander";
import { packageFacts } from "../base/package-path.js";
import { addAcsCommand } from "./acs.js";
import { addBenchCommand } from "./bench.js";
import { addCompareCommand } from "./compare.js";
import { addDataCommand } from "./data.js";
import { addDemoCommand } from "./demo.js";
import { addDoctorCommand } from "./doctor.js";
import { addEvaluateCommand } from "./evaluate.js";
import { addExportCommand } from "./export.js";
import { reportFailure } from "./failure.js";
import { keepHeapLean, LEAN_COMMANDS } from "./lean-heap.js";
import { addLearnCommand } from "./learn.js";
import { addPredictCommand } from "./predict.js";
import { addPrepareCommand } from "./prepare.js";
import { warnOfRepeatedOptions } from "./repeated-options.js";
import { addReportCommand } from "./report.js";
import { addSearchCommand } from "./search.js";
import { addServeCommand } from "./serve.js";
import { addTrainCommand } from "./train.js";
import { addWorkerCommand } from "./worker.js";

const { description, version } = packageFacts();
const program = new Command("stancegraph").description(description).version(version).exitOverride();

// Each command loads its heavy modules inside its action, so that --help starts as fast as Node does.
const commands = [
  addDemoCommand,
  addTrainCommand,
  addPredictCommand,
  addEvaluateCommand,
  addCompareCommand,
  addLearnCommand,
  addExportCommand,
  addPrepareCommand,
  addSearchCommand,
  addReportCommand,
  addDataCommand,
  addServeCommand,
  addWorkerCommand,
  addAcsCommand,
  addBenchCommand,
  addDoctorCommand,
];
for (const add of commands) add(program);
program.hook("preAction", (_, command) => (LEAN_COMMANDS.includes(command.name()) ? keepHeapLean() : undefined));
warnOfRepeatedOptions(program);

// A reader such as `head` may close the pipe once it has seen enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exit(error.code === "EPIPE" ? 0 : reportFailure(error));
});

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = reportFailure(error);
});
