import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { findChromium } from "../../scripts/chromium.js";
import { type ReportOptions, report } from "../../src/report/index.js";
import { path } from "../posts/support.js";
import { rowsFile } from "./support.js";

const executablePath = findChromium();
const MISSING = "There is no Chromium to test the page in. Run node scripts/chromium.js, or set CHROMIUM to its path.";
if (!executablePath && process.env.CI) throw new Error(MISSING);
if (!executablePath) process.stderr.write(`\nSKIPPED: ${MISSING}\n\n`);

export const browserTest = test.skipIf(!executablePath);

let browser: Browser | undefined;
let opened = 0;
/** What no page may do: ask for anything but itself, throw, or be stopped by its own policy. */
const faults: string[] = [];

beforeAll(async () => {
  if (executablePath) browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(() => browser?.close());

export async function openReport(rows: readonly object[], options: ReportOptions = {}, width = 1100): Promise<Page> {
  const out = path(`${++opened}.html`);
  await report(rowsFile(rows), { ...options, out });
  const page = await (browser as Browser).newPage({ viewport: { width, height: 800 }, offline: true });
  const url = pathToFileURL(out).href;
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  await page.goto(url);
  return page;
}

/** Presses a button, and gives the path of the file that it saves. */
export async function saved(button: Locator): Promise<string> {
  const [download] = await Promise.all([button.page().waitForEvent("download"), button.press("Enter")]);
  const file = path(`${++opened}-${download.suggestedFilename()}`);
  await download.saveAs(file);
  return file;
}
