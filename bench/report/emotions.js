// How many of 42 model-written, model-labelled posts get their emotion. Usage: node bench/report/emotions.js [CLASSIFIER]
import { fileURLToPath } from "node:url";
import { resolveRuntime } from "../../dist/model/runtime.js";
import { readPosts } from "../../dist/posts/index.js";
import { openEmotions } from "../../dist/systems/emotion.js";

const posts = await readPosts(fileURLToPath(new URL("emotions.csv", import.meta.url)));
const emotions = await openEmotions(process.argv[2], await resolveRuntime({}));
const found = await emotions.read(posts.map(({ text }) => text)).finally(emotions.close);
const wrong = posts
  .map(({ text, columns }, at) => ({ text, label: columns.emotion, found: found[at] }))
  .filter((post) => post.label !== post.found);
console.table(wrong);
console.log(`${posts.length - wrong.length} of ${posts.length} are right.`);
