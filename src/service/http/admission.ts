// The admission limit: how much the requests in hand may hold together.
import { BODIES_HELD, type Limits, Refusal } from "./limits.js";

export interface Load {
  rows: number;
  bytes: number;
}

/** One admitted request's part of the limit. */
export interface Reservation {
  /** Sets what the request holds, or refuses it if that does not fit. */
  hold(load: Partial<Load>): void;
  release(): void;
}

export interface Admission {
  readonly held: Readonly<Load>;
  /** Refuses a request while the queue is full or the server is stopping. One that is admitted holds nothing yet. */
  admit(): Reservation;
  /** Admits no more, and resolves when all are released. */
  close(): Promise<void>;
}

export function admissionLimit({ maxBody, maxQueue }: Limits): Admission {
  const held: Load = { rows: 0, bytes: 0 };
  const reservations = new Set<Reservation>();
  let onEmpty: (() => void) | undefined;

  function checkFits(more: Load): void {
    if (held.rows + more.rows > maxQueue || held.bytes + more.bytes > maxBody * BODIES_HELD)
      throw new Refusal(503, "The queue is full. Send the request again in a moment.");
  }

  function admit(): Reservation {
    if (onEmpty) throw new Refusal(503, "The server is stopping.");
    checkFits({ rows: 1, bytes: 1 });
    const own: Load = { rows: 0, bytes: 0 };
    const reservation: Reservation = {
      hold({ rows = own.rows, bytes = own.bytes }) {
        if (!reservations.has(reservation)) return;
        checkFits({ rows: rows - own.rows, bytes: bytes - own.bytes });
        held.rows += rows - own.rows;
        held.bytes += bytes - own.bytes;
        Object.assign(own, { rows, bytes });
      },
      release() {
        reservation.hold({ rows: 0, bytes: 0 });
        reservations.delete(reservation);
        if (reservations.size === 0) onEmpty?.();
      },
    };
    reservations.add(reservation);
    return reservation;
  }

  return {
    held,
    admit,
    close: () =>
      new Promise((resolve) => {
        onEmpty = resolve;
        if (reservations.size === 0) resolve();
      }),
  };
}
