// From the list of systems to each one's settings.
import { InputError } from "../../base/errors.js";
import { listed, quoted } from "../../base/wording.js";
import { LINK_MODELS } from "../../engine/link-models.js";
import { SYSTEM_NAMES } from "../../systems/names.js";
import { NEEDS, type SystemFiles, suitedSettings } from "../../systems/needs.js";
import type { Settings, SettingsInput } from "../../systems/settings.js";

export type Choices = SettingsInput & SystemFiles;

/** A system with settings of its own, as in `"lacrscore:ke=transe:max-chain=1"`, or the same as an object. */
export type SystemEntry = string | (Choices & { name?: string });

export interface Entry {
  /** What the tables call it. */
  name: string;
  own: Choices;
}

/** The LACRscore paper's table 3 has each link model without chains, and with ACS at L = 32. */
const TABLE_3 = LINK_MODELS.flatMap((ke) => [1, 32].map((length) => `lacrscore:ke=${ke}:max-chain=${length}`));

function parseValue(text = "true"): string | number | boolean {
  if (text === "true" || text === "false") return text === "true";
  return text === "" || Number.isNaN(Number(text)) ? text : Number(text);
}

function parseEntry(name: string): Entry[] {
  const [system, ...parts] = name.split(":");
  if (system === "table3") return TABLE_3.flatMap((row) => parseEntry([row, ...parts].join(":")));
  if (!SYSTEM_NAMES.some((known) => known === system))
    throw new InputError(`There is no system ${quoted(system)}. Choose from ${SYSTEM_NAMES.join(", ")} and table3.`);
  const settings = parts.map((part) => {
    const [key, value] = part.split(/=(.*)/s);
    return [key.replace(/-(\w)/g, (_, letter) => letter.toUpperCase()), parseValue(value)];
  });
  return [{ name, own: { ...Object.fromEntries(settings), system } }];
}

function namedEntry({ name, ...own }: Exclude<SystemEntry, string>): Entry {
  const { system = "lacrscore", ...rest } = own;
  return { name: name ?? [system, ...Object.entries(rest).map((pair) => pair.join("="))].join(":"), own };
}

export function parseEntries(systems: string | readonly SystemEntry[] = []): Entry[] {
  const given = typeof systems === "string" ? systems.split(",") : systems;
  const entries = given.flatMap((entry) => (typeof entry === "string" ? parseEntry(entry.trim()) : namedEntry(entry)));
  if (entries.length === 0) throw new InputError("Name the systems to compare, as in --systems lacrscore,random.");
  const twice = entries.find(({ name }, at) => entries.findIndex((other) => other.name === name) < at);
  if (twice) throw new InputError(`${quoted(twice.name)} is among the systems twice. Name it once.`);
  return entries;
}

/** An entry's own settings win over those that all share. */
export function settingsOf({ own }: Entry, shared: Choices): Settings {
  if (own.task) throw new InputError("All systems are scored on one task. Give it as --task.");
  const settings = suitedSettings({ ...shared, ...own });
  const known = [...Object.keys(settings), ...NEEDS[settings.system].files];
  // The schema drops what it does not know, and a misspelt setting would give a row that is not what its name says.
  const unknown = Object.keys(own).filter((key) => !known.includes(key));
  if (unknown.length > 0) throw new InputError(`It has no setting ${listed(unknown)}. See stancegraph train --help.`);
  return settings;
}
