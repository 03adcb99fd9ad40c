export interface Limits {
  /** Bytes in a request's body. */
  maxBody: number;
  /** Rows in a request: its posts times their claims. */
  maxRows: number;
  /** Rows of all requests that wait or are being labelled. */
  maxQueue: number;
}

/** docs/limits.md states all of these. */
export const DEFAULT_LIMITS: Limits = { maxBody: 1_048_576, maxRows: 4096, maxQueue: 8192 };
export const DEFAULT_PORT = 8080;
export const MOST_CLAIMS = 256;
export const MOST_EVIDENCE = 20;
/** Each row repeats its post, so a small body could ask for a vast answer. This many bodies' worth is allowed. */
export const BODIES_PER_ANSWER = 16;
/** For the bodies and answers of all requests together. */
export const BODIES_HELD = 64;
export const MOST_CONNECTIONS = 8192;
/** How long a client may take to send a request, or leave its answer unread. */
export const CLIENT_TIMEOUT_MS = 30_000;

/** A request that is turned away with this HTTP status. */
export class Refusal extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}
