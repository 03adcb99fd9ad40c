// The reference's attention, a query and a head at a time.
import type { Steps } from "../../base/pace.js";
import { addInto, dot } from "../tensor.js";
import { type Arguments, dropoutFactor, type Numbers } from "./js-numbers.js";

/** One head's part of the rows that a query and a key have in any matrix of their kind. */
interface Pair {
  query(matrix: Numbers): Float32Array;
  key(matrix: Numbers): Float32Array;
  distance(matrix: Numbers): Float32Array[];
  /** After the softmax. */
  weight: number;
  dropout: number;
}

/** Gives each query's pairs with the keys that it sees. */
function* pairsByQuery(step: Omit<Arguments<"attend">, "out">): Generator<Pair[]> {
  const { queries, keys, starts, distances, heads, factor, before, after, rate, seed, longest } = step;
  const width = keys.dims[1] / heads;
  const single = queries.dims[0] < keys.dims[0];
  for (let sequence = 0; sequence < starts.dims[0] - 1; sequence++) {
    const start = starts.data[sequence];
    const length = starts.data[sequence + 1] - start;
    for (let at = 0; at < (single ? 1 : length) * heads; at++) {
      const place = Math.floor(at / heads);
      const head = at % heads;
      const row = single ? sequence : start + place;
      const part = ({ data, strides }: Numbers, own: number, column = head * width): Float32Array =>
        data.subarray(own * strides[0] + column, own * strides[0] + column + width);
      const pairs: Pair[] = [];
      for (let other = Math.max(0, place - before); other < Math.min(length, place + after + 1); other++) {
        pairs.push({
          query: (matrix) => part(matrix, row),
          key: (matrix) => part(matrix, start + other),
          distance: (matrix) =>
            [head, heads + head].map((own) => part(matrix, (matrix.dims[0] >> 1) + other - place, own * width)),
          weight: 0,
          dropout: dropoutFactor((row * heads + head) * longest + other, rate, seed),
        });
      }
      const scores = pairs.map(({ query, key, distance }) => {
        const q = query(queries);
        const k = key(keys);
        const far = distances && distance(distances);
        return factor * (dot(q, k) + (far ? dot(q, far[0]) + dot(k, far[1]) : 0));
      });
      const highest = Math.max(...scores);
      const sum = scores.reduce((all, score) => all + Math.exp(score - highest), 0);
      for (const [other, pair] of pairs.entries()) pair.weight = Math.exp(scores[other] - highest) / sum;
      yield pairs;
    }
  }
}

function clear(matrix: Numbers | undefined): void {
  matrix?.data.fill(0, 0, matrix.dims[0] * matrix.dims[1]);
}

export function* attend(step: Arguments<"attend">): Steps {
  clear(step.out);
  for (const pairs of pairsByQuery(step)) {
    for (const { query, key, weight, dropout } of pairs) addInto(query(step.out), key(step.values), weight * dropout);
    yield;
  }
}

export function* attendBack(step: Arguments<"attendBack">): Steps {
  const { queries, keys, values, distances, dy, dQueries, dKeys, dValues, dDistances, factor } = step;
  for (const gradient of [dQueries, dKeys, dValues, dDistances]) clear(gradient);
  for (const pairs of pairsByQuery(step)) {
    const dWeights = pairs.map(({ query, key, dropout }) => dropout * dot(query(dy), key(values)));
    const mean = pairs.reduce((sum, { weight }, at) => sum + weight * dWeights[at], 0);
    for (const [at, { query, key, distance, weight, dropout }] of pairs.entries()) {
      const dScore = factor * weight * (dWeights[at] - mean);
      addInto(key(dValues), query(dy), weight * dropout);
      addInto(query(dQueries), key(keys), dScore);
      addInto(key(dKeys), query(queries), dScore);
      if (!distances) continue;
      addInto(query(dQueries), distance(distances)[0], dScore);
      addInto(key(dKeys), distance(distances)[1], dScore);
      if (!dDistances) continue;
      addInto(distance(dDistances)[0], query(queries), dScore);
      addInto(distance(dDistances)[1], key(keys), dScore);
    }
    yield;
  }
}
