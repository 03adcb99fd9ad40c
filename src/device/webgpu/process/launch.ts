// Starts the GPU process and exits, which leaves that process to the system. A worker that has ended cannot wait for
// its children, so each would stay a zombie for as long as the host runs.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { SOCKET } from "./messages.js";

const main = fileURLToPath(new URL("main.js", import.meta.url));
spawn(process.execPath, [main], { stdio: ["ignore", "ignore", "ignore", SOCKET] }).unref();
