// Which failures of an HTTP request are worth another try, and after how long.
import type { Headers } from "undici";

const FIRST_WAIT_SECONDS = 0.5;
/** The hub counts requests in windows of five minutes. */
const LONGEST_WAIT_SECONDS = 300;
/** A connection that broke or went silent. One that is refused, or a name that is unknown, is reported at once. */
const PASSING_CODES =
  /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|(HEADERS|BODY)_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))$/;

/** A failure that may pass. */
export class PassingFault extends Error {
  /** How long to wait, where that is known. */
  readonly seconds?: number;

  constructor(message: string, seconds?: number) {
    super(message);
    this.seconds = seconds;
  }
}

/** Retry-After is a number of seconds or a date. A date counts from the server's clock, since ours may differ. */
function secondsAsked(headers: Headers): number | undefined {
  const asked = headers.get("retry-after") ?? "";
  if (/^\d+(\.\d+)?$/.test(asked)) return Number(asked);
  const seconds = (Date.parse(asked) - (Date.parse(headers.get("date") ?? "") || Date.now())) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

export function faultOfStatus(status: number, headers: Headers): Error {
  if (status !== 429 && status < 500) return new Error(`HTTP ${status}`);
  const seconds = secondsAsked(headers);
  if ((seconds ?? 0) <= LONGEST_WAIT_SECONDS) return new PassingFault(`HTTP ${status}`, seconds);
  return new Error(`HTTP ${status}, and the server asks for a wait of ${Math.ceil((seconds ?? 0) / 60)} minutes`);
}

/** The wait after so many failures in a row, or nothing if this one will not pass. */
export function secondsBeforeRetry(error: unknown, failures: number): number | undefined {
  const backOff = FIRST_WAIT_SECONDS * 2 ** (failures - 1);
  if (error instanceof PassingFault) return error.seconds ?? backOff;
  const { code = "" } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
  return PASSING_CODES.test(code) ? backOff : undefined;
}
