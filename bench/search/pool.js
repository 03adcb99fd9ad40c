import { join } from "node:path";
import { duplicateKey, readPosts } from "../../dist/posts/index.js";

/** The splits that settings are chosen on, and the splits that are kept apart from that. */
export const SPLITS = {
  train: ["semeval2016/train.txt", "smm4h/train.tsv", "smm4h/validation.tsv"],
  test: ["semeval2016/test.txt", "semeval2016/trump.txt", "smm4h/test_smm4h.tsv", "smm4h/vaccine_tweets_test.tsv"],
};

/** SemEval's and SMM4H's posts from a data folder, each text once, with the claim that it was collected for. */
export async function pooledPosts(folder, files = Object.values(SPLITS).flat()) {
  const posts = await readPosts(files.map((file) => join(folder, file)));
  const distinct = new Map(posts.map((post) => [duplicateKey(post.text), post]));
  return [...distinct.values()].map(({ text, claim }, at) => ({ id: String(at), text, claim }));
}
