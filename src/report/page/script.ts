// Runs in the reader's browser, inside the page. It can import types and nothing else.
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import type { PageData } from "./index.js";
import type { PagePost } from "./reading.js";

const SHOWN_AT_ONCE = 12;
const LONGEST_TITLE = 56;

const byId = <T extends HTMLElement = HTMLInputElement>(id: string): T => document.getElementById(id) as T;
const data: PageData = JSON.parse(byId("data").textContent ?? "");

function save(name: string, type: string, content: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
}

/** Outside the page, a chart needs its title and a margin. */
function saveChart(button: HTMLElement): void {
  const figure = button.closest("figure") as HTMLElement;
  const title = [...(figure.querySelector("h3")?.textContent ?? "")];
  const svg = figure.querySelector("svg")?.cloneNode(true) as SVGSVGElement;
  const width = svg.width.baseVal.value + 24;
  const height = svg.height.baseVal.value + 44;
  const heading = svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "text"));
  heading.textContent = title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE).join("")}…` : title.join("");
  heading.setAttribute("style", "font-weight: bold; text-anchor: start");
  heading.setAttribute("y", "-14");
  for (const [name, value] of Object.entries({ width, height, viewBox: `-12 -36 ${width} ${height}` }))
    svg.setAttribute(name, String(value));
  const name = heading.textContent.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(svg));
}

function sortClaims(button: HTMLElement): void {
  const head = button.closest("th") as HTMLTableCellElement;
  const table = head.closest("table") as HTMLTableElement;
  const sign = head.ariaSort === "descending" ? 1 : -1;
  const value = (row: HTMLTableRowElement): number => Number(row.cells[head.cellIndex].dataset.value);
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * (value(a) - value(b))));
}

/** Strings become text nodes, so nothing that a post holds is ever parsed. */
function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className, dir: "auto" });
  made.append(...children);
  return made;
}

function postItem(post: PagePost, claim: string): HTMLElement {
  const { id, text, cut, stance, probability, date, evidence } = post;
  const sureness = probability === undefined ? "" : ` ${probability.toFixed(2)}`;
  const known = evidence.map((other) => {
    const name = `${data.stanceNames[other.stance]}${other.claim ? ` on “${other.claim}”` : ""}, post ${other.id}`;
    return element("li", "", other.text ? `${name}: ${other.text}` : name);
  });
  return element(
    "li",
    stance,
    element("p", "about", element("b", "", data.stanceNames[stance] + sureness), " ", element("span", "", claim)),
    element("blockquote", "", cut ? `${text}…` : text),
    element(
      "small",
      "",
      `Post ${id}${date ? `, ${date}` : ""}${known.length ? ". It agrees most with these known posts:" : ""}`,
    ),
    element("ul", "", ...known),
  );
}

function startReading(): void {
  const filters = ["kind", "claim", "stance", "words"].map((id) => byId(id));
  const [kind, claim, stance, words] = filters;
  const claimNames = new Map([...claim.querySelectorAll("option")].map(({ value, text }) => [value, text]));
  const folded = (text: string): string => text.normalize("NFKC").toLowerCase();
  const [list, more, label] = ["list", "more", "label"].map((id) => byId<HTMLElement>(id));
  let found: PagePost[] = [];

  function showMore(): HTMLElement | undefined {
    const next = found.slice(list.children.length, list.children.length + SHOWN_AT_ONCE);
    const items = next.map((post) => postItem(post, claimNames.get(String(post.claim)) ?? ""));
    list.append(...items);
    more.hidden = list.children.length === found.length;
    byId("found").textContent = found.length
      ? `Showing ${list.children.length} of the ${found.length.toLocaleString("en")} on this page.`
      : "No post on this page matches.";
    return items[0];
  }

  function filter(): void {
    const wanted = folded(words.value).split(/\s+/);
    found = data.posts.filter(
      (post) =>
        (post.line === undefined) === (kind.value === "surest") &&
        ["", String(post.claim)].includes(claim.value) &&
        ["", post.stance].includes(stance.value) &&
        wanted.every((word) => folded(post.text).includes(word)),
    );
    label.hidden = kind.value === "surest" || found.length === 0;
    list.replaceChildren();
    showMore();
  }

  for (const control of filters) control.addEventListener("input", filter);
  // The keyboard goes on from the first new post.
  more.onclick = () => Object.assign(showMore() ?? list, { tabIndex: -1 }).focus();
  label.onclick = () => save("to-label.csv", "text/csv", data.labelHeader + found.map(({ line }) => line).join(""));
  filter();
}

for (const button of document.querySelectorAll("button")) {
  const { csv, svg, sort } = button.dataset;
  if (csv) button.onclick = () => save(`report-${csv}.csv`, "text/csv", data.tables[csv] ?? "");
  if (svg !== undefined) button.onclick = () => saveChart(button);
  if (sort !== undefined) button.onclick = () => sortClaims(button);
}
if (data.posts.length > 0) startReading();
