// Operations that normalise along the last axis, and the loss that rests on one.
import { checkShapes, type Value } from "../pass.js";
import { exp, log, multiply, reciprocal, scale, shift, sqrt, subtract } from "./elementwise.js";
import { compact, detach, reduceAxis, reshape, sameDims, sum, sumAll, widthOf } from "./views.js";

/** Of each row of a matrix. */
export function layerNorm(given: Value, epsilon: number, gain?: Value, bias?: Value): Value {
  const x = compact(given);
  const { pass, dims } = x;
  const fit = dims.length === 2 && [gain, bias].every((part) => !part || sameDims(part.dims, [widthOf(x)]));
  checkShapes(fit, "a norm", x, gain, bias);
  const out = pass.empty(dims);
  pass.emit({ kernel: "norm", out, x, gain, bias, epsilon });
  return pass.record(out, [x, gain, bias], (dy) => {
    const dx = pass.empty(dims);
    pass.emit({ kernel: "normBack", out: dx, x, dy: compact(dy), gain, epsilon });
    const byColumn = (terms: Value): Value => reshape(sum(terms, 0), [-1]);
    return [
      dx,
      gain?.learns ? byColumn(multiply(dy, layerNorm(x, epsilon))) : undefined,
      bias?.learns ? byColumn(dy) : undefined,
    ];
  });
}

/** At a length of 1. A row of zeros stays one. */
export function toUnit(x: Value): Value {
  return multiply(x, reciprocal(sqrt(shift(sum(multiply(x, x), -1), 1e-12))));
}

/** Added to a score, it leaves the softmax a zero. */
export const MASKED = -1e9;

export function logSoftmax(x: Value): Value {
  const lowered = subtract(x, reduceAxis(detach(x), -1, "max"));
  return subtract(lowered, log(sum(exp(lowered), -1)));
}

export function softmax(x: Value): Value {
  return exp(logSoftmax(x));
}

/** `targets` holds each example's weight at its class, and zeros elsewhere. */
export function crossEntropy(logits: Value, targets: Value): Value {
  return scale(sumAll(multiply(logSoftmax(logits), targets)), -1);
}
