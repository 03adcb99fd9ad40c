import Benchmark from "benchmark";

export interface Timing {
  /** The median call. */
  ms: number;
  /** The mean's 95% margin of error, as a share of it. */
  margin: number;
}

/** Times warm calls: three samples at least, and as many as fit in `seconds`. */
export function time(call: () => Promise<unknown>, seconds = 0.3): Promise<Timing> {
  return new Promise((resolve, reject) => {
    const benchmark: Benchmark = new Benchmark({
      defer: true,
      minSamples: 3,
      minTime: 0.02,
      maxTime: seconds,
      fn: (deferred: Benchmark.Deferred) => call().then(() => deferred.resolve(), reject),
      onComplete() {
        const sample = benchmark.stats.sample.toSorted((a, b) => a - b);
        resolve({ ms: 1000 * sample[sample.length >> 1], margin: benchmark.stats.rme / 100 });
      },
    }).run({ async: true });
  });
}
