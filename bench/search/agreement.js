// Our scores against bm25s and bert-score. Usage: node bench/search/agreement.js DATA_FOLDER PYTHON [ENCODER] [LAYER]
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DEFAULT_ENCODER } from "../../dist/encoder/index.js";
import { readClaims } from "../../dist/posts/index.js";
import { openBertScorer } from "../../dist/search/bertscore.js";
import { retrieve } from "../../dist/search/retrieve.js";
import { termsOf } from "../../dist/search/terms.js";
import { pooledPosts } from "./pool.js";

const [folder, python, encoder = DEFAULT_ENCODER, layerText = "6"] = process.argv.slice(2);
const layer = Number(layerText);
const posts = await pooledPosts(folder);
const claims = (await readClaims(join(folder, "covaxlies/taxonomy/misinfo.json"))).map((claim) => claim.text);
const scorer = await openBertScorer({ encoder, layer, precision: "float32" });
const found = [];
const similarities = [];
for await (const group of retrieve([posts], claims, posts.length)) {
  const withPost = async ({ item, score }) => ({ item: await group.posts.read(item), score });
  for (const best of group.ranked) found.push(await Promise.all(best.map(withPost)));
  const places = group.ranked.map((best) => best.slice(0, 10).map(({ item }) => item));
  const texts = group.claims.map((claim) => claims[claim]);
  similarities.push(...(await scorer.scores(texts, places, group.posts, "BERTScore")).flat());
}
await scorer.close();
const candidates = found.map((matches) => matches.slice(0, 10).map(({ item }) => item.text));

const job = {
  postTerms: posts.map((post) => termsOf(post.text)),
  claimTerms: claims.map(termsOf),
  posts: candidates.flat(),
  claims: candidates.flatMap((texts, claim) => texts.map(() => claims[claim])),
  encoder,
  layer,
};
const peer = join(import.meta.dirname, "peer_scores.py");
const theirs = JSON.parse(execFileSync(python, [peer], { input: JSON.stringify(job), maxBuffer: 1 << 30 }));

const ours = found.flatMap((matches) => {
  const scores = posts.map(() => 0);
  for (const { item, score } of matches) scores[item.id] = score;
  return scores;
});
const compare = (a, b) => ({
  pairs: a.length,
  largestDifference: a.reduce((most, value, at) => Math.max(most, Math.abs(value - b[at])), 0),
});
console.table({ bm25s: compare(ours, theirs.bm25.flat()), "bert-score": compare(similarities, theirs.bertscore) });
