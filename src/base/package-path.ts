import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

/** The path of a file that ships with the package. It is the same from `src` and from `dist`. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../../${relative}`, import.meta.url));
}

export function packageFacts(): Record<"version" | "description", string> {
  return createRequire(import.meta.url)("../../package.json");
}
