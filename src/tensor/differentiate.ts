import type { Value } from "./graph.js";
import { type Feeds, openSession, type SessionOptions } from "./runtime.js";
import { addInto, rowOf, type Tensor, takeRows, type Weights } from "./tensor.js";

export interface Batch {
  feeds: Feeds;
  /** For each `tableRows` parameter, the rows that this batch picks. They may repeat. */
  rows?: Record<string, readonly number[]>;
}

/** The gradient of a stretch of one parameter: all of it, or a table's row. */
export interface Gradient {
  parameter: string;
  offset: number;
  data: Float32Array;
}

export interface Differentiable {
  run(weights: Weights, batch: Batch): Promise<{ loss: number; gradients: Gradient[] }>;
  close(): Promise<void>;
}

function gradientsByRow(parameter: string, picked: Tensor, rows: readonly number[]): Gradient[] {
  const byRow = new Map<number, Gradient>();
  for (const [at, row] of rows.entries()) {
    const [data, earlier] = [rowOf(picked, at), byRow.get(row)];
    if (earlier) addInto(earlier.data, data);
    else byRow.set(row, { parameter, offset: row * data.length, data });
  }
  return [...byRow.values()];
}

/** Compiles a loss and its gradients into one ONNX Runtime session. */
export async function differentiate(loss: Value, options?: SessionOptions): Promise<Differentiable> {
  const { onnx } = loss.graph;
  const gradients = loss.graph.gradients(loss);
  onnx.output("loss", loss.name);
  for (const [parameter, gradient] of gradients) onnx.output(`gradient of ${parameter}`, gradient);
  const session = await openSession(onnx.toBytes(), options);

  return {
    async run(weights, { feeds, rows = {} }) {
      const picked = Object.entries(rows).map(([table, chosen]) => [table, takeRows(weights[table], chosen)]);
      const outputs = await session.run({ ...weights, ...Object.fromEntries(picked), ...feeds });
      return {
        loss: outputs.loss.data[0],
        gradients: [...gradients.keys()].flatMap((parameter) => {
          const gradient = outputs[`gradient of ${parameter}`];
          if (parameter in rows) return gradientsByRow(parameter, gradient, rows[parameter]);
          return { parameter, offset: 0, data: gradient.data };
        }),
      };
    },
    close: session.close,
  };
}
