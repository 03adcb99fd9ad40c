import { BODIES_HELD, type Limits, Refusal } from "./limits.js";

export interface Load {
  rows: number;
  bytes: number;
}

export interface Place {
  /** Sets what the request holds, or refuses it if that does not fit. */
  hold(load: Partial<Load>): void;
  leave(): void;
}

/** Counts what all requests hold, from their first byte to their answer's last. */
export function openRoom({ maxBody, maxQueue }: Limits) {
  const held: Load = { rows: 0, bytes: 0 };
  const places = new Set<Place>();
  let onEmpty: (() => void) | undefined;

  function enter(load: Load): Place {
    if (onEmpty) throw new Refusal(503, "The server is stopping.");
    let own: Load = { rows: 0, bytes: 0 };
    const set = (next: Load): void => {
      held.rows += next.rows - own.rows;
      held.bytes += next.bytes - own.bytes;
      own = next;
    };
    const place: Place = {
      hold(change) {
        const next = { ...own, ...change };
        if (held.rows - own.rows + next.rows > maxQueue || held.bytes - own.bytes + next.bytes > maxBody * BODIES_HELD)
          throw new Refusal(503, "The queue is full. Send the request again in a moment.");
        if (places.has(place)) set(next);
      },
      leave() {
        set({ rows: 0, bytes: 0 });
        places.delete(place);
        if (places.size === 0) onEmpty?.();
      },
    };
    place.hold(load);
    places.add(place);
    set(load);
    return place;
  }

  return {
    held: held as Readonly<Load>,
    enter,
    /** Lets nobody else in, and resolves when all have left. */
    close: (): Promise<void> =>
      new Promise((resolve) => {
        onEmpty = resolve;
        if (places.size === 0) resolve();
      }),
  };
}

export type Room = ReturnType<typeof openRoom>;
