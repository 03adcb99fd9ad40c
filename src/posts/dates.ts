import { createRequire } from "node:module";
import type { DateTime, TokenParser } from "luxon";
import type { ReadOptions } from "./types.js";

type Order = NonNullable<ReadOptions["dateOrder"]>;

interface Day {
  iso: string;
  /** Its midnight in UTC, in milliseconds. */
  start: number;
}

/** Luxon's formats for a day, once its weekday is gone and its punctuation is spaces. */
const DAYS = ["yyyy M d", "yyyyMMdd", "d MMM yy", "d MMMM yy", "MMM d yy", "MMMM d yy", "yyyy MMM d"];
const ORDERED_DAYS: Record<Order, string[]> = { dmy: ["d M yy"], mdy: ["M d yy"] };
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*/i;
const FILLER = /\bat\b|\bof\b|(?<=\d)(st|nd|rd|th)\b|(?<=\bsep)t\b|[^\p{L}\d]/giu;
const YEAR_LAST = /^(?:[a-z]+,? )?(\d\d?)([-/.])(\d\d?)\2\d\d/i;
/** A time of day and its zone, wherever they stand: X puts the year after them. */
const CLOCK =
  /T?(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s*(?:([ap])\.?m\b\.?)?\s*(?:(?:UTC|GMT)?([+-]\d\d?)(?::?(\d\d))?(?: \(.*\)|\[.*\]| [A-Z]{3,4}\b)?|[([]?(?![a-z]+\.? \d\d?\b)([a-z][\w/]*)[)\]]?)?/i;
const IN_UTC = /^[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;

/** Hours from UTC. Luxon knows zones by place, and of their short names few. IST is left out, as three zones share it. */
// biome-ignore format: a table
const ZONES: Record<string, number> = {
  Z: 0, UT: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3, MSK: 3,
  WAT: 1, CAT: 2, SAST: 2, EAT: 3, PKT: 5, WIB: 7, HKT: 8, SGT: 8, PHT: 8, JST: 9, KST: 9,
  AWST: 8, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13, BRT: -3, ART: -3,
  EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7, AKST: -9, AKDT: -8, HST: -10,
};

/** These follow daylight saving time. Windows calls each one "Standard" all year. */
const AMERICAN_ZONE = /\b(?:([ECMP])T|(Eastern|Central|Mountain|Pacific)(?: Standard| Daylight)? Time)\b/;
const PLACES: Record<string, string> = { E: "New_York", C: "Chicago", M: "Denver", P: "Los_Angeles" };
const COMPACT_CLOCK = /(?<=^\d{8}T)(\d\d)(\d\d)(\d\d)/;

/** The days from a spreadsheet's day 0 to 1970. */
const SERIAL_1970 = 25_569;
const DAYS_KEPT = 10_000;

let loaded: typeof import("luxon") | undefined;
const parsers = new Map<string, TokenParser>();

/** Required, not imported: only files with dates should wait for it to load. */
function luxon(): typeof import("luxon") {
  loaded ??= createRequire(import.meta.url)("luxon") as typeof import("luxon");
  return loaded;
}

/** Reads one file's dates. */
export class DateReader {
  private readonly given?: Order;
  /** The orders that the file's own dates show, as 13/02/2024 does. */
  private readonly shown = new Set<Order>();
  private readonly days = new Map<string, Day | undefined>();

  constructor(order?: Order) {
    this.given = order;
  }

  /** Looks ahead at the dates to come, for one that tells the day from the month. */
  survey(cells: readonly unknown[]): void {
    for (const cell of cells) {
      const [, first, , second] = (typeof cell === "string" && YEAR_LAST.exec(cell.trim())) || [];
      if (Number(first) > 12 !== Number(second) > 12) this.shown.add(Number(first) > 12 ? "dmy" : "mdy");
    }
  }

  /**
   * A date as ISO 8601, or undefined if it is none or could be two. A time with a zone becomes UTC. One without stays
   * without, so that the result never depends on the machine's own zone.
   */
  read(text: string): string | undefined {
    if (text.length > 100) return undefined;
    if (IN_UTC.test(text)) return text;
    if (/^(\d{5}|\d{9,})([.,]\d+)?$/.test(text)) return fromNumber(text.replace(",", "."));
    const plain = text
      .replace(COMPACT_CLOCK, "$1:$2:$3")
      .replace(AMERICAN_ZONE, (_, short, long) => `America/${PLACES[short ?? long[0]]}`);
    const clock = CLOCK.exec(plain);
    const day = this.day(clock ? plain.replace(clock[0], " ").replace(/^[\s,·-]+|\s+$/g, "") : plain);
    return day && (clock ? withClock(day, clock) : day.iso);
  }

  /** Whether the date went unread only because it could be two. */
  needsOrder(text: string): boolean {
    return YEAR_LAST.test(text) && this.orderOf(text) === undefined;
  }

  private day(text: string): Day | undefined {
    const order = this.orderOf(text);
    const key = order ? order + text : text;
    if (this.days.has(key)) return this.days.get(key);
    const plain = text.replace(WEEKDAY, "").replace(FILLER, " ").replace(/ +/g, " ").trim();
    const found = (order ? ORDERED_DAYS[order] : DAYS)
      .map((format) => parsed(plain, format))
      .find((one) => one.isValid && one.year >= 1000);
    const day = found && { iso: String(found.toISODate()), start: found.toMillis() };
    if (this.days.size >= DAYS_KEPT) this.days.clear();
    this.days.set(key, day);
    return day;
  }

  private orderOf(text: string): Order | undefined {
    const [, first, mark, second] = YEAR_LAST.exec(text) ?? [];
    if (first === undefined) return undefined;
    if (this.given) return this.given;
    if (Number(second) > 12) return "mdy";
    if (Number(first) > 12 || Number(first) === Number(second)) return "dmy";
    if (this.shown.size === 1) return [...this.shown][0];
    return mark === "." ? "dmy" : undefined;
  }
}

function parsed(text: string, format: string): DateTime {
  const { DateTime } = luxon();
  const parser = parsers.get(format) ?? DateTime.buildFormatParser(format, { locale: "en-US" });
  parsers.set(format, parser);
  return DateTime.fromFormatParser(text, parser, { locale: "en-US", zone: "utc" });
}

/** A spreadsheet's serial number, 20240201093000, or the seconds since 1970 or their thousandths, to the nanosecond. */
function fromNumber(text: string): string | undefined {
  const digits = text.split(".")[0].length;
  if (digits === 14) return parsed(text, "yyyyMMddHHmmss").toISO()?.slice(0, 19);
  if (digits === 5) {
    const time = new Date(Math.round((Number(text) - SERIAL_1970) * 86_400) * 1000);
    const plausible = time.getUTCFullYear() >= 1970 && time.getUTCFullYear() < 2100;
    return plausible ? time.toISOString().slice(0, Number.isInteger(Number(text)) ? 10 : 19) : undefined;
  }
  if (![9, 10, 13, 16, 19].includes(digits)) return undefined;
  return new Date(digits > 10 ? Number(text.slice(0, 13)) : Math.round(Number(text) * 1000)).toISOString();
}

function withClock(day: Day, clock: RegExpExecArray): string | undefined {
  const [, hours, minutes, seconds = "00", fraction = "", half, offset, offsetMinutes = "0", name] = clock;
  if (Number(hours) > (half ? 12 : 23) || Number(minutes) > 59 || Number(seconds) > 59) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  const local = `${day.iso}T${String(hour).padStart(2, "0")}:${minutes}:${seconds}`;
  if (!name && !offset) return local;

  const milliseconds = fraction.padEnd(3, "0").slice(0, 3);
  if (name?.includes("/"))
    return luxon().DateTime.fromISO(`${local}.${milliseconds}`, { zone: name }).toUTC().toISO() ?? undefined;
  // A fixed offset is a subtraction, which is several times faster than a DateTime for each post.
  const ahead = name ? 60 * ZONES[name.toUpperCase()] : 60 * Number(offset) + Number(offset[0] + offsetMinutes);
  const time = day.start + 1000 * (60 * (60 * hour + Number(minutes) - ahead) + Number(seconds)) + Number(milliseconds);
  return Math.abs(ahead) <= 14 * 60 ? new Date(time).toISOString() : undefined;
}
