// Finds the browser that the report's tests drive. Run as a script, it installs Debian's where there is none.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { run } from "./run.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** @returns {string | undefined} The path in `CHROMIUM`, or else the first browser on `PATH`. */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return process.env.CHROMIUM || NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

if (process.argv[1] === import.meta.filename && !findChromium()) {
  const apt = [...(process.getuid?.() === 0 ? [] : ["sudo"]), "apt-get", "-qq"];
  run([...apt, "update"]);
  run([...apt, "install", "-y", "--no-install-recommends", "chromium", "fonts-liberation"]);
}
