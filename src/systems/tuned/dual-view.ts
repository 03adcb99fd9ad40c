// DANBert: two encoders give a subjective and an objective view of a post, and a gate mixes them.
import { add, concat, multiply, relu, sigmoid, subtract, widthOf } from "../../tensor/ops/index.js";
import type { Head } from "./head.js";
import { tunedSystem } from "./system.js";

const DROPOUT = 0.15;

export const dualViewHead: Head = {
  copies: 2,
  logits([u, v], { linear, dropOut, labels }) {
    const alpha = sigmoid(linear(concat(u, v), "gate", widthOf(u)));
    // α ⊙ u + (1 − α) ⊙ v
    const fused = add(v, multiply(alpha, subtract(u, v)));
    return linear(dropOut(relu(linear(fused, "hidden", widthOf(u))), DROPOUT), "output", labels);
  },
};

export const dualView = tunedSystem({ head: () => dualViewHead });
