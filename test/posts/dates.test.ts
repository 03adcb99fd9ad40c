import fc from "fast-check";
import { DateTime, FixedOffsetZone } from "luxon";
import { expect, test } from "vitest";
import { DateReader } from "../../src/posts/dates.js";
import { read } from "./support.js";

test.each([
  ["2024-03-05 10:00 ET", "2024-03-05T15:00:00.000Z"],
  ["July 5, 2024 at 10:00 PM PT", "2024-07-06T05:00:00.000Z"],
  ["Mar 5, 2024 10:00 AM Eastern Standard Time", "2024-03-05T15:00:00.000Z"],
  ["20240305T100000Z", "2024-03-05T10:00:00.000Z"],
  ["10:00 - 05/13/2024", "2024-05-13T10:00:00"],
  ["2021-03-04", "2021-03-04"],
  ["2021-03-04 5:06 PM", "2021-03-04T17:06:00"],
  ["2021-03-04T05:06:07.123456+02:00", "2021-03-04T03:06:07.123Z"],
  ["Thu Mar 04 05:06:07 +0000 2021", "2021-03-04T05:06:07.000Z"],
  ["Thu Mar 04 05:06:07 PST 2021", "2021-03-04T13:06:07.000Z"],
  ["4 March 2021", "2021-03-04"],
  ["1614834367.0", "2021-03-04T05:06:07.000Z"],
  ["1614834367000", "2021-03-04T05:06:07.000Z"],
  ["1614834367000000000", "2021-03-04T05:06:07.000Z"],
  ["4.3.2021", "2021-03-04"],
  ["3/14/2021", "2021-03-14"],
  ["3/14/21 9:05", "2021-03-14T09:05:00"],
  ["20210304", "2021-03-04"],
  ["20210304050607", "2021-03-04T05:06:07"],
  ["44259", "2021-03-04"],
  ["44259,4375", "2021-03-04T10:30:00"],
  ["1 Feb 2024 23:30 -08:00", "2024-02-02T07:30:00.000Z"],
  ["2024-01-10 10:00:00 CET", "2024-01-10T09:00:00.000Z"],
  ["2024-07-10 10:00 Europe/Berlin", "2024-07-10T08:00:00.000Z"],
  ["2024-01-10 10:00:00 -0330", "2024-01-10T13:30:00.000Z"],
  ["2024-01-10 10:00:00.0", "2024-01-10T10:00:00"],
  ["10-Jan-2024 12:30AM", "2024-01-10T00:30:00"],
  ["10-Jan-24", "2024-01-10"],
  ["Jan 10, 2024 · 3:04 PM UTC", "2024-01-10T15:04:00.000Z"],
  ["3:04 PM · Jan 10, 2024", "2024-01-10T15:04:00"],
  ["3:04 PM Jan 10, 2024", "2024-01-10T15:04:00"],
  ["Tuesday, Sept. 3rd, 2024 at 3:04 p.m. GMT+2", "2024-09-03T13:04:00.000Z"],
  ["Wed Jan 10 2024 10:00:00 GMT+0100 (Central European Standard Time)", "2024-01-10T09:00:00.000Z"],
  ["04/03/2021", undefined],
  ["2021-02-30", undefined],
  ["2021-02-30T10:00:00.000Z", undefined],
  ["Feb 30, 2024", undefined],
  ["March 2024", undefined],
  ["2024-01-10 25:00", undefined],
  ["2024-01-10 10:00 IST", undefined],
])("the date %s is %s", (text, iso) => expect(new DateReader().read(text)).toBe(iso));

test("any moment is read back from its spellings in any offset", () => {
  const formats = ["yyyy-MM-dd'T'HH:mm:ssZZ", "EEE, d MMM yyyy HH:mm:ss ZZZ", "MMMM d, yyyy h:mm:ss a 'GMT'Z"];
  fc.assert(
    fc.property(
      fc.nat(4e9),
      fc.integer({ min: -48, max: 56 }),
      fc.constantFrom(...formats),
      (seconds, quarters, format) => {
        const time = DateTime.fromSeconds(seconds, { zone: FixedOffsetZone.instance(15 * quarters), locale: "en-US" });
        expect(new DateReader().read(time.toFormat(format))).toBe(new Date(1000 * seconds).toISOString());
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("a date that could be two follows the file's other dates, or waits for the user's word", async () => {
  const content = "text,date\nOne,04/03/2021\n";
  expect((await read("a.csv", content)).warnings).toMatch(/line 2: .* --date-order/);
  expect((await read("a.csv", content, { dateOrder: "mdy" })).posts[0].date).toBe("2021-04-03");
  expect((await read("a.csv", `${content}Two,04/13/2021\n`)).posts[0].date).toBe("2021-04-03");
  expect((await read("a.csv", `${content}Two,04/13/2021\nThree,13/04/2021\n`)).posts[0].date).toBeUndefined();
});

test("what is no date earns a warning, and is not written as one", async () => {
  const { posts, warnings } = await read("a.csv", 'text,date\nOne,"Feb 30, 2024"\n');
  expect(posts).toEqual([{ id: "1", text: "One", columns: { input_date: "Feb 30, 2024" } }]);
  expect(warnings).toMatch(/line 2: .* not a clear date/);
});
