import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError } from "../base/errors.js";
import { groupBy } from "../base/lists.js";
import { quoted } from "../base/wording.js";
import { duplicateKey } from "../posts/checks.js";
import { readClaims } from "../posts/claims.js";
import { type Field, readRecords } from "../posts/records.js";
import type { Claim, ReadOptions } from "../posts/types.js";

/** Where a claim belongs. It may have several places, and a place need not have a concern. */
export interface Place {
  theme: string;
  concern: string;
}

export interface Taxonomy {
  files: string[];
  /** Given where the taxonomy holds its claims' texts by id. */
  claims?: Claim[];
  placesOf(claim: string, id?: string): Place[];
}

/** `name` is a claim's text or its id. */
type Placing = Place & { name: string };

const COVAXLIES = ["misinfo.json", "mists.csv", "mist-concerns.csv", "mist-themes.csv"];

const needed = (...names: string[]): Field => ({ names });
const optional = (...names: string[]): Field => ({ names, optional: true });

async function readTable(file: string, options: ReadOptions): Promise<Placing[]> {
  const fields = {
    claim: needed("claim", "claims", "claimtext", "mist", "target", "text", "claimid", "id"),
    theme: needed("theme", "themes"),
    concern: optional("concern", "concerns"),
    id: optional("claimid", "id"),
  };
  return (await readRecords(file, fields, options)).flatMap(({ claim, id, ...place }) =>
    [claim, id].map((name) => ({ name, ...place })),
  );
}

/** CoVaxLies numbers a claim's concern within its theme, and words the concern in the first row that has it. */
async function readCoVaxLies(files: string[], options: ReadOptions): Promise<{ claims: Claim[]; placings: Placing[] }> {
  const [claimsFile, mistsFile, concernsFile, themesFile] = files;
  const claims = await readClaims(claimsFile, options);
  const mists = await readRecords(
    mistsFile,
    { m_id: optional("mid"), id: optional("fid"), text: optional("text"), short: optional("shorttext") },
    options,
  );
  const rows = await readRecords(
    concernsFile,
    { m_id: needed("mid"), text: needed("text"), theme: needed("theme"), concern: needed("concern") },
    options,
  );
  const themes = await readRecords(themesFile, { theme_id: needed("themeid"), text: needed("text") }, options);

  const claimsById = groupBy(claims, ({ id }) => id);
  const mistsById = groupBy(mists, ({ m_id }) => m_id);
  const placings = [...groupBy(rows, ({ theme, concern }) => `${theme} ${concern}`).values()].flatMap((group) => {
    const [{ theme: themeId, text: concern }] = group;
    const theme = themes.find(({ theme_id }) => theme_id === themeId)?.text;
    if (!theme) throw new InputError(`${themesFile} lacks the theme ${quoted(themeId)} of ${concernsFile}. Add it.`);
    return group
      .flatMap(({ m_id }) => mistsById.get(m_id) ?? [])
      .flatMap(({ id, text, short }) => [id, text, short, claimsById.get(id)?.[0].text ?? ""])
      .map((name) => ({ name, theme, concern }));
  });
  return { claims, placings };
}

/** CoVaxLies' files, where the path is one of them, their folder or the folder above. */
function coVaxLiesFiles(path: string): string[] | undefined {
  const isFolder = existsSync(path) && statSync(path).isDirectory();
  const folders = isFolder ? [path, join(path, "taxonomy")] : COVAXLIES.includes(basename(path)) ? [dirname(path)] : [];
  const files = folders
    .map((folder) => COVAXLIES.map((name) => join(folder, name)))
    .find((all) => all.every(existsSync));
  if (files || !isFolder) return files;
  throw new InputError(
    `${path} is a folder without ${COVAXLIES.join(", ")}. Give a table of claim, concern and theme.`,
  );
}

export async function readTaxonomy(path: string, options: ReadOptions = {}): Promise<Taxonomy> {
  const files = coVaxLiesFiles(path);
  const { claims, placings } = files
    ? await readCoVaxLies(files, options)
    : { claims: undefined, placings: await readTable(path, options) };

  // A theme or a concern that is typed in two ways is one, in its first spelling.
  const spellings = new Map<string, string>();
  const spelled = (kind: keyof Place, name: string): string => {
    const key = `${kind} ${duplicateKey(name)}`;
    if (!spellings.has(key)) spellings.set(key, name);
    return spellings.get(key) ?? name;
  };
  const byName = groupBy(
    placings
      .filter(({ name }) => name !== "")
      .map(({ name, theme, concern }) => ({
        name,
        theme: spelled("theme", theme),
        concern: spelled("concern", concern),
      })),
    ({ name }) => duplicateKey(name),
  );
  return {
    files: files ?? [path],
    claims,
    placesOf(claim, id = "") {
      const found = byName.get(duplicateKey(claim)) ?? byName.get(duplicateKey(id)) ?? [];
      return found.map(({ theme, concern }) => ({ theme, concern }));
    },
  };
}
