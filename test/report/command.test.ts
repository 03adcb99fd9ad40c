import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../src/base/package-path.js";
import { tinyModel } from "../encoder/support.js";
import { file, path, run } from "../posts/support.js";
import { biased, rowsFile } from "./support.js";

const predictions = rowsFile(biased(50));

test("what predict --emotion writes reaches the page and --json, with the model's name", () => {
  const posts = file("posts.csv", "text,emotion\nNo more lanes,mine\nBuild them,mine");
  const model = tinyModel("bert");
  const { rows } = run(["predict", posts, "--claim", "Build lanes", "--encoder", model, "--emotion", model]);
  const emotion = expect.stringMatching(/^(anger|disgust|fear|joy|sadness|surprise|neutral)$/);
  expect(rows).toMatchObject(
    [0, 1].map(() => ({
      emotion,
      input_emotion: "mine",
      model: expect.stringMatching(/^bert, untrained, [\da-f]{24}$/),
    })),
  );

  const args = [packagePath("dist/cli/main.js"), "report", "-", "--json", "--out", path("page.html")];
  const { stdout } = spawnSync(process.execPath, args, { input: readFileSync(rowsFile(rows)), encoding: "utf8" });
  expect(JSON.parse(stdout)).toMatchObject({ data: ["standard input"], overall: { posts: 2 } });
  expect(readFileSync(path("page.html"), "utf8")).toMatch(/Model: bert, untrained.*Emotions by stance/s);
});

test("--draw writes posts to label", () => {
  const { rows } = run(["report", predictions, "--draw", "5"]);
  expect(rows.map(({ stance }) => stance)).toEqual(["", "", "", "", ""]);
});

test.each([
  [[], /Say where the report goes/],
  [["--draw", "5", "--json"], /cannot be used with/],
  [["--json", "--taxonomy", "missing.csv"], /missing.csv.*no such file/],
])("report %j is a mistake in usage", (args, message) => {
  expect(run(["report", predictions, ...args])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});
