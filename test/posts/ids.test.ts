import { expect, test } from "vitest";
import { idOf } from "../../src/posts/join/side.js";

test("ids are joined as they were before pandas or a spreadsheet saved them", () => {
  const ids = ["007", "7", "7.0", " 7", "0", "0.0", "07a", "0.50"];
  expect(ids.map((id) => idOf({ id, text: "" }))).toEqual(["7", "7", "7", "7", "0", "0", "07a", "0.50"]);
});
