import type { ReadOptions } from "./types.js";

const YEAR_FIRST = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ] *(.+))?$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(?:,? +(.+))?$/;
const TIME = /^(\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)? ?([AP]M)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
/** Seconds or milliseconds since 1970, from 2001 on. */
const UNIX_TIME = /^\d{10}(\d{3}|\.\d+)?$/;
const MONTH_NAME = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b/i;
const ZONE = /\d:\d\d.* (UTC|GMT|Z|[ECMP][SD]T|[+-]\d{4})\b/;

/**
 * A date as ISO 8601, or undefined if it is none or could be two. A time with a zone becomes UTC. One without stays
 * without, so that the result never depends on the machine's own zone.
 */
export function readDate(text: string, order?: ReadOptions["dateOrder"]): string | undefined {
  const first = YEAR_FIRST.exec(text);
  if (first) return isoDate(Number(first[1]), Number(first[2]), Number(first[3]), first[4]);

  const last = YEAR_LAST.exec(text);
  if (last) {
    const [a, b, year] = [Number(last[1]), Number(last[3]), Number(last[4])];
    const known = order ?? (a > 12 || a === b || last[2] === "." ? "dmy" : b > 12 ? "mdy" : undefined);
    if (!known) return undefined;
    return known === "dmy" ? isoDate(year, b, a, last[5]) : isoDate(year, a, b, last[5]);
  }
  if (UNIX_TIME.test(text)) return inUtc(Number(text) * (Number(text) < 1e10 ? 1000 : 1));

  if (text.length > 60 || !MONTH_NAME.test(text) || !/\b\d{4}\b/.test(text) || !/\b\d\d?\b/.test(text))
    return undefined;
  if (ZONE.test(text)) return inUtc(Date.parse(text));
  return inUtc(Date.parse(`${text} UTC`))?.slice(0, text.includes(":") ? 19 : 10);
}

function isoDate(year: number, month: number, day: number, time: string | undefined): string | undefined {
  const daysInMonth = (Date.UTC(year, month) - Date.UTC(year, month - 1)) / 86_400_000;
  if (year < 1000 || month < 1 || month > 12 || day < 1 || day > daysInMonth) return undefined;
  const date = `${year}-${twoDigits(month)}-${twoDigits(day)}`;
  if (time === undefined) return date;

  const parts = TIME.exec(time);
  if (!parts) return undefined;
  const [, hours, minutes, seconds = "00", fraction = ".", half, zone] = parts;
  const hour = half ? (Number(hours) % 12) + (half.toUpperCase() === "PM" ? 12 : 0) : Number(hours);
  if (hour > 23 || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  const local = `${date}T${twoDigits(hour)}:${minutes}:${seconds}`;
  if (!zone) return local;
  const exact = local + fraction.padEnd(4, "0").slice(0, 4);
  return /\d/.test(zone) ? inUtc(Date.parse(exact + zone.replace(":", "").padEnd(5, "0"))) : `${exact}Z`;
}

function twoDigits(value: number): string {
  return value < 10 ? `0${value}` : String(value);
}

function inUtc(milliseconds: number): string | undefined {
  return Number.isNaN(milliseconds) ? undefined : new Date(milliseconds).toISOString();
}
