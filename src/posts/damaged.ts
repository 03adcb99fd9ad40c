/** What Reddit leaves in place of a text. */
const DELETED_TEXT = /^\[ ?(deleted|removed)( by [\w ]+?)? ?\]$/i;
const CUT_END = /(?<!…)…(\s*https?:\/\/t\.co\/\w+)?$/;
/** X cuts a post near 140 or 280 characters. In a much shorter or longer one, the ellipsis is its author's. */
const CUT_LENGTHS = { least: 130, most: 400 };

export const DELETED_POST = "the post was deleted or removed, and is left out.";
export const CUT_POST =
  "the export seems to have cut the text short, and its end may hold the stance. Export whole texts if you can.";

export function isDeleted(text: string): boolean {
  return text.startsWith("[") && DELETED_TEXT.test(text.trim());
}

/** `flagged` is what the export itself says. X leaves that set even beside the whole text. */
export function looksCut(text: string, flagged: unknown): boolean {
  const end = CUT_END.exec(text.slice(-40));
  if (!end) return false;
  const atLimit = text.length >= CUT_LENGTHS.least && text.length <= CUT_LENGTHS.most;
  return atLimit || end[1] !== undefined || text.startsWith("RT @") || /^true$/i.test(String(flagged));
}
