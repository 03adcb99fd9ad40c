// The manual names no command, option or page that is not there.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const PAGES = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []))];
const textOf = (page) => readFileSync(page, "utf8").replaceAll("\\\n", " ");
const helps = new Map();

function helpOf(command) {
  if (!helps.has(command))
    helps.set(
      command,
      execFileSync(process.execPath, ["dist/cli/main.js", ...command.split(" "), "--help"], { encoding: "utf8" }),
    );
  return helps.get(command);
}

test.each(PAGES)("%s", (page) => {
  const code = textOf(page).match(/```sh.*?```|`[^`\n]+`/gs) ?? [];
  for (const [, command, rest] of code.join("\n").matchAll(/stancegraph (data get|[a-z]+)([^|#`\n]*)/g)) {
    expect(helpOf(command)).toContain(`Usage: stancegraph ${command} `);
    for (const option of rest.match(/--[a-z-]+/g) ?? [])
      expect(helpOf(command)).toMatch(new RegExp(`^  ${option} `, "m"));
  }
  for (const [, file, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
    const target = file ? join(dirname(page), file) : page;
    expect(existsSync(target), target).toBe(true);
    if (!anchor) continue;
    const headings = textOf(target).match(/(?<=^#+ ).*/gm);
    expect(
      headings.map((line) =>
        line
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      ),
    ).toContain(anchor);
  }
});
