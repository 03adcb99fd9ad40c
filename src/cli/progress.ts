const { stderr } = process;
/** A terminal's line is redrawn often. A log gets a new line now and then. */
const INTERVAL_MS = stderr.isTTY ? 100 : 5000;
const CLEAR_LINE = stderr.isTTY ? "\r\x1b[K" : "";

export interface Progress {
  /** `total` adds the share done and the time left. `detail` is shown last. */
  update(done: number, total?: number, detail?: string): void;
  /** Leaves one line with the count, the time taken and the rate. */
  finish(): void;
}

/** Prints a line on standard error, in place of any progress line. */
export function note(message: string): void {
  stderr.write(`${CLEAR_LINE}${message}\n`);
}

export function warn(message: string): void {
  note(`warning: ${message}`);
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US", count < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });
}

export function formatDuration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/**
 * Shows `label: 1,200 of 5,000 posts, 410 posts/s, 9.3 s left` on standard error.
 * `resumedAt` is the work that an earlier run did, which the rate leaves out.
 */
export function startProgress(label: string, unit: string, resumedAt = 0): Progress {
  const started = performance.now();
  let shown = started;
  let count = resumedAt;
  let lastDetail: string | undefined;
  const seconds = (): number => (performance.now() - started) / 1000;
  const rate = (): number => (count - resumedAt) / seconds();

  return {
    update(done, total, detail) {
      count = done;
      lastDetail = detail;
      if (performance.now() - shown < INTERVAL_MS || done === resumedAt || done === total) return;
      shown = performance.now();
      const parts = [
        `${label}: ${formatCount(done)}${total ? ` of ${formatCount(total)}` : ""} ${unit}`,
        `${formatCount(rate())} ${unit}/s`,
        total && `${formatDuration(Math.max(0, total - done) / rate())} left`,
        detail,
      ];
      const line = parts.filter(Boolean).join(", ");
      // A line that wraps cannot be redrawn.
      stderr.write(stderr.isTTY ? CLEAR_LINE + line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`);
    },
    finish() {
      const taken = `${label}: ${formatCount(count)} ${count === 1 ? unit.replace(/s$/, "") : unit} in ${formatDuration(seconds())}`;
      note([taken, `${formatCount(rate())} ${unit}/s`, lastDetail].filter(Boolean).join(", "));
    },
  };
}
