import { Counter, collectDefaultMetrics, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { Load } from "./admission.js";

/** Its monitors cannot be stopped, so all servers of a process share them. */
const ofProcess = new Registry();
collectDefaultMetrics({ register: ofProcess });

export function createMetrics(held: Readonly<Load>) {
  const own = new Registry();
  const named = (name: string, help: string) => ({ name: `stancegraph_${name}`, help, registers: [own] });
  for (const unit of ["rows", "bytes"] as const) {
    new Gauge({
      ...named(`queue_${unit}`, `The ${unit} of all requests in hand.`),
      collect() {
        this.set(held[unit]);
      },
    });
  }
  return {
    requests: new Counter({ ...named("requests_total", "Requests answered."), labelNames: ["route", "status"] }),
    seconds: new Histogram({
      ...named("request_seconds", "Time from a request to its answer."),
      labelNames: ["route"],
      buckets: exponentialBuckets(0.001, 2, 17),
    }),
    rows: new Counter(named("rows_total", "Rows answered.")),
    batchRows: new Histogram({ ...named("batch_rows", "Rows in a batch."), buckets: exponentialBuckets(1, 2, 10) }),
    reloads: new Counter({ ...named("model_reloads_total", "Changes of the model."), labelNames: ["result"] }),
    registry: Registry.merge([own, ofProcess]),
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
