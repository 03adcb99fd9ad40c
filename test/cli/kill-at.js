// Loaded with --import, it kills the process just before its KILL_AT-th change to the file system.
import files from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";

let left = Number(process.env.KILL_AT);
for (const name of ["appendFile", "copyFile", "mkdir", "rename", "rm", "writeFile"]) {
  const change = files[name];
  files[name] = (...given) => {
    if (--left === 0) process.kill(process.pid, "SIGKILL");
    return change(...given);
  };
}
syncBuiltinESMExports();
