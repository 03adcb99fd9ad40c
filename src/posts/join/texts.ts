import { InputError } from "../../base/errors.js";
import { counted, figure, listed } from "../../base/wording.js";
import { isBlank } from "../layout.js";
import type { Post, ReadOptions } from "../types.js";
import { Join } from "./index.js";
import { sameText } from "./same-text.js";

/** Gives each label its text, and leaves out those that find none. The texts may be any number. */
export async function joinTexts(
  labels: readonly Post[],
  texts: AsyncIterable<readonly Post[]>,
  names: Record<"labels" | "rows", string>,
  onWarning: ReadOptions["onWarning"],
): Promise<Post[]> {
  // A copy is kept, as a slice of the file's text would keep its whole block in memory.
  const join = new Join(labels, { names, kind: "texts", agree: sameText, keep: (post) => structuredClone(post) });
  for await (const batch of texts) for (const post of batch) join.see(post);

  const joined: Post[] = [];
  const missing: string[] = [];
  for (const [at, post] of join.matches().entries()) {
    const label = labels[at];
    if (!isBlank(label.text)) joined.push(label);
    else if (!post || isBlank(post.text)) missing.push(label.id || `row ${at + 1}`);
    else {
      const date = post.date === undefined ? {} : { date: post.date };
      const columns = { ...post.columns, ...label.columns };
      joined.push({ ...date, ...label, id: label.id || post.id, text: post.text, columns });
    }
  }

  const examples = listed([...new Set(missing)].slice(0, 3));
  if (joined.length === 0) {
    const wayOut = `--texts needs ids such as ${examples}. Name their column with --id-column.`;
    throw new InputError(`${names.labels}: no label found its text. ${wayOut}`);
  }
  if (missing.length > 0) {
    const share = `${figure(missing.length)} of ${counted(labels.length, "label")}`;
    onWarning?.(`${names.labels}: ${share} found no text in --texts and are left out, such as ${examples}.`);
  }
  if (labels.every(({ text }) => !isBlank(text))) onWarning?.(`--texts is not used, as ${names.labels} has its own.`);
  return joined;
}
