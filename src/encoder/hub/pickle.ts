// The part of Python's pickle format that PyTorch writes for weights. A pickle is a program, and this reads it as data:
// each step moves forward, and a name means only what the caller's table says.
import { quoted } from "../../base/wording.js";

/** The index of a model with thousands of tensors takes some hundreds of kilobytes. */
const MOST_STEPS = 2_000_000;
const LONGEST_LINE = 200;

export interface Meanings {
  /** What stands for each Python name that may appear. Only functions from here are ever called. */
  names: ReadonlyMap<string, unknown>;
  /** What stands for a reference to something outside the pickle. */
  outside(reference: unknown): unknown;
}

export function listOf(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new Error("its index is damaged");
  return value;
}

/** Reads the pickle that starts at `start`. Tuples and lists become arrays, and dictionaries maps. */
export function unpickle(bytes: Buffer, start: number, { names, outside }: Meanings): { value: unknown; end: number } {
  const [stack, marks, memo] = [[] as unknown[], [] as number[], new Map<number, unknown>()];
  let at = start;
  const take = (length: number): Buffer => {
    at += length;
    if (at > bytes.length) throw new Error("it ends early");
    return bytes.subarray(at - length, at);
  };
  const whole = (length: number): number => take(length).readUIntLE(0, length);
  const line = (): string =>
    take(bytes.subarray(at, at + LONGEST_LINE).indexOf("\n") + 1)
      .toString()
      .trimEnd();
  const marked = (): unknown[] => stack.splice(marks.pop() ?? 0);
  const top = (): unknown => stack.at(-1);
  const push = (value: unknown): unknown => stack.push(value);
  const named = (parts: unknown[]): unknown => {
    const name = parts.map((part) => (typeof part === "string" ? part : "?")).join(".");
    if (names.has(name)) return names.get(name);
    throw new Error(`it calls for Python's ${quoted(name)}, which plain weights do not. Nothing in it was run`);
  };
  const append = (items: unknown[]): void => {
    for (const item of items) listOf(top()).push(item);
  };
  const setItems = (items: unknown[]): void => {
    const map = top();
    if (!(map instanceof Map)) throw new Error("its index is damaged");
    for (let item = 0; item < items.length; item += 2) map.set(items[item], items[item + 1]);
  };
  const call = ([callee, given]: unknown[]): unknown => {
    if (typeof callee !== "function") throw new Error("its index is damaged");
    return callee(listOf(given));
  };
  // Only the legacy layout's magic number is longer than six bytes, and its value is never used.
  const long = (digits: Buffer): number => (digits.length === 0 ? 0 : digits.readIntLE(0, Math.min(digits.length, 6)));

  // By opcode, as in Python's pickletools.
  const steps: Record<string, () => unknown> = {
    "\x80": () => take(1), // PROTO
    "\x95": () => take(8), // FRAME
    "(": () => marks.push(stack.length),
    N: () => push(null),
    "\x88": () => push(true),
    "\x89": () => push(false),
    K: () => push(whole(1)),
    M: () => push(whole(2)),
    J: () => push(take(4).readInt32LE()),
    "\x8a": () => push(long(take(whole(1)))),
    G: () => push(take(8).readDoubleBE()),
    U: () => push(take(whole(1)).toString()),
    "\x8c": () => push(take(whole(1)).toString()),
    T: () => push(take(whole(4)).toString()),
    X: () => push(take(whole(4)).toString()),
    ")": () => push([]),
    "]": () => push([]),
    "}": () => push(new Map()),
    t: () => push(marked()),
    "\x85": () => push(stack.splice(-1)),
    "\x86": () => push(stack.splice(-2)),
    "\x87": () => push(stack.splice(-3)),
    a: () => append(stack.splice(-1)),
    e: () => append(marked()),
    s: () => setItems(stack.splice(-2)),
    u: () => setItems(marked()),
    q: () => memo.set(whole(1), top()),
    r: () => memo.set(whole(4), top()),
    "\x94": () => memo.set(memo.size, top()),
    h: () => push(memo.get(whole(1))),
    j: () => push(memo.get(whole(4))),
    c: () => push(named([line(), line()])),
    "\x93": () => push(named(stack.splice(-2))),
    R: () => push(call(stack.splice(-2))),
    Q: () => push(outside(stack.pop())),
    b: () => stack.pop(), // BUILD sets attributes, such as the layers' versions. None is needed.
  };
  for (let count = 0; count < MOST_STEPS; count++) {
    const opcode = String.fromCharCode(whole(1));
    if (opcode === ".") return { value: top(), end: at };
    if (!Object.hasOwn(steps, opcode)) throw new Error("it is damaged, or is not a file of PyTorch's weights");
    steps[opcode]();
  }
  throw new Error("its index is far too long");
}
