import { InputError } from "../base/errors.js";
import { counted, figure, listed } from "../base/wording.js";
import { isBlank } from "./layout.js";
import type { Post, ReadOptions } from "./types.js";

/** pandas writes 12 as 12.0 in a column that has a blank. */
const keyOf = (post: Post): string => post.id.trim().replace(/^(\d+)\.0$/, "$1");

/** Gives each label the text that has its id. Only those texts are kept, so their file may be of any size. */
export async function joinTexts(
  labels: readonly Post[],
  texts: AsyncIterable<readonly Post[]>,
  name: string,
  onWarning: ReadOptions["onWarning"],
): Promise<Post[]> {
  const wanted = new Set(labels.filter((label) => isBlank(label.text)).map((label) => keyOf(label)));
  const found = new Map<string, Post>();
  const twice = new Set<string>();
  for await (const batch of texts) {
    for (const post of batch) {
      const id = keyOf(post);
      if (!wanted.has(id) || isBlank(post.text)) continue;
      // A copy, as a slice of the file's text would keep its whole block in memory.
      if (!found.has(id)) found.set(id, structuredClone(post));
      else if (found.get(id)?.text !== post.text) twice.add(id);
    }
  }

  const joined: Post[] = [];
  const missing: string[] = [];
  for (const label of labels) {
    const post = found.get(keyOf(label));
    if (!isBlank(label.text)) joined.push(label);
    else if (!post) missing.push(label.id);
    else {
      const date = post.date === undefined ? {} : { date: post.date };
      joined.push({ ...date, ...label, text: post.text, columns: { ...post.columns, ...label.columns } });
    }
  }

  const examples = listed([...new Set(missing)].slice(0, 3));
  if (joined.length === 0) {
    throw new InputError(`${name}: no label found its text. --texts needs an id column with ids such as ${examples}.`);
  }
  if (missing.length > 0) {
    const share = `${figure(missing.length)} of ${counted(labels.length, "label")}`;
    onWarning?.(`${name}: ${share} found no text in --texts and are left out, such as ${examples}.`);
  }
  if (twice.size > 0) {
    onWarning?.(
      `--texts has differing texts for ${counted(twice.size, "id")}: ${listed([...twice])}. The first is used.`,
    );
  }
  return joined;
}
