import { type Command, InvalidArgumentError, Option } from "commander";
import { FORMATS, STANCES, type Stance } from "../posts/types.js";
import { repeatable } from "./tasks.js";

function parseLabels(text: string): Record<string, Stance | "unlabelled"> {
  const pairs = text.split(",").map((pair) => {
    const [label, meaning] = pair.split("=").map((part) => part.trim());
    const stance = [...STANCES, "unlabelled" as const].find((name) => name === meaning?.toLowerCase());
    if (!label || !stance) throw new InvalidArgumentError("Write it like this: 0=none,1=accept,2=reject");
    return [label, stance] as const;
  });
  return Object.fromEntries(pairs);
}

function inputOptions(): Option[] {
  const column = (role: string): Option => new Option(`--${role}-column <name>`, `the column that holds the ${role}`);
  return [
    ...["text", "id", "claim", "stance", "premise", "date"].map(column),
    new Option("--labels <list>", "what the labels mean, such as 0=none,1=accept,2=reject").argParser(parseLabels),
    new Option("--ignore-labels", "leave the stance and premise columns unread"),
    new Option("--header <names>", "column names for a table without a header, such as id,text").argParser((names) =>
      names.split(","),
    ),
    new Option("--texts <file>", "ids and texts, for labels that come without text (repeatable)").argParser(repeatable),
    new Option("--skip-broken", "warn of a broken row and go on, instead of stopping"),
    new Option("--format <name>", "the input's format").choices(FORMATS),
    new Option("--encoding <name>", "the input's encoding, such as windows-1252"),
    new Option("--delimiter <character>", "what separates the cells").argParser((text) =>
      text === "\\t" || text === "tab" ? "\t" : text,
    ),
    new Option("--sheet <name>", "the worksheet to read"),
    new Option("--date-order <order>", "how to read a date such as 01/02/2024").choices(["dmy", "mdy"]),
  ];
}

/** Adds the reader's options, which parse to `ReadOptions`. Each command describes its own `--claims`. */
export function addInputOptions(command: Command): Command {
  for (const option of inputOptions()) {
    command.addOption(option.helpGroup("Reading files (needed only where a message asks):"));
  }
  return command;
}

export function claimsOption(): Option {
  return new Option("--claims <file>", "the claims, for posts that name theirs by id");
}

export function claimOption(): Option {
  return new Option("--claim <text>", "the claim, for posts that name none");
}

export function outOption(): Option {
  return new Option("--out <file>", ".jsonl, .json, .csv, .tsv or .xlsx (default: JSON Lines on standard output)");
}

/** Where `--out` sends the rows, in words. */
export function destination(out = "-"): string {
  return out === "-" ? "standard output" : out;
}
