/** Cuts a list into the fewest pieces of at most `most` items, as even in size as can be. */
export function evenPieces<T>(items: readonly T[], most: number): T[][] {
  const count = Math.ceil(items.length / most);
  const edge = (piece: number): number => Math.floor((piece * items.length) / count);
  return Array.from({ length: count }, (_, piece) => items.slice(edge(piece), edge(piece + 1)));
}

/** Cuts a list into pieces that each end with the item that brings their weight to `enough`. */
export function* piecesByWeight<T>(items: Iterable<T>, weightOf: (item: T) => number, enough: number): Generator<T[]> {
  let piece: T[] = [];
  let weight = 0;
  for (const item of items) {
    piece.push(item);
    weight += weightOf(item);
    if (weight < enough) continue;
    yield piece;
    piece = [];
    weight = 0;
  }
  if (piece.length > 0) yield piece;
}

export function total(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}

export function mean(values: readonly number[]): number {
  return values.length === 0 ? 0 : total(values) / values.length;
}

/** Ties go to the first. */
export function indexOfLargest(values: readonly number[]): number {
  return values.reduce((best, value, at) => (value > values[best] ? at : best), 0);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
