export type Warn = (message: string) => void;

/** What each listener has heard. A program that opens many engines still says each thing once. */
const heard = new WeakMap<Warn, Set<string>>();

/** Adds each warning to `kept`, and tells `listener` of those that are news to it. */
export function warnInto(kept: string[], listener: Warn | undefined): Warn {
  return (message) => {
    kept.push(message);
    if (!listener) return;
    const known = heard.get(listener) ?? new Set();
    if (known.has(message)) return;
    heard.set(listener, known.add(message));
    listener(message);
  };
}
