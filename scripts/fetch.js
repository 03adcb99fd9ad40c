// Fetches programs for the tests into a folder. It needs no root, and changes nothing outside that folder.
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { succeeds } from "./run.js";

/**
 * @param {string} folder
 * @param {string[]} packages
 * @returns {boolean}
 */
export function fromConda(folder, packages) {
  const create = ["create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge", ...packages];
  return ["micromamba", "mamba", "conda"].some((tool) => succeeds([tool, ...create]));
}

/**
 * Unpacks the packages, without their dependencies.
 * @param {string} cwd
 * @param {string[]} packages
 * @returns {boolean}
 */
export function fromDebian(cwd, packages) {
  mkdirSync(join(cwd, "lists/partial"), { recursive: true });
  const apt = ["apt-get", "-qq", "-o", `Dir::State::Lists=${join(cwd, "lists")}`, "-o", `Dir::Cache=${cwd}`];
  if (!succeeds([...apt, "update"]) || !succeeds([...apt, "download", ...packages], { cwd })) return false;
  return readdirSync(cwd).every((name) => !name.endsWith(".deb") || succeeds(["dpkg", "-x", name, "."], { cwd }));
}
