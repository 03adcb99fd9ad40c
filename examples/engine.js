// The engine on your own embeddings: two kinds of known posts, and new posts that lie near one kind or the other.
// Run: node examples/engine.js
import { createEngine } from "stancegraph/engine";

const [ACCEPT, REJECT] = [0, 1];
const known = [
  { embedding: [1.0, 0.1], stance: ACCEPT },
  { embedding: [0.9, -0.1], stance: ACCEPT },
  { embedding: [-1.0, 0.0], stance: REJECT },
  { embedding: [-1.1, 0.2], stance: REJECT },
];
const unknown = [
  [0.8, 0.0],
  [-1.2, 0.1],
];

const engine = await createEngine({ onWarning: console.warn });
const { accept, reject } = await engine.acs({
  // Under RotatE a relation is a turn. Posts that agree lie together, and those that disagree half a turn apart.
  model: "rotate",
  dim: 2,
  agree: Float32Array.of(0),
  disagree: Float32Array.of(Math.PI),
  known: Float32Array.from(known.flatMap((post) => post.embedding)),
  knownStances: Uint8Array.from(known, (post) => post.stance),
  unknown: Float32Array.from(unknown.flat()),
  maxChain: 32,
});
await engine.close();

for (const [at, embedding] of unknown.entries()) {
  console.log(`[${embedding}] ${accept[at] > reject[at] ? "accept" : "reject"}`);
}
