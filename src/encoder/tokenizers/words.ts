// Posts repeat their words, and most tokenizers never join two words in a token. So each word is tokenized once.

interface Part {
  type?: string;
  use_regex?: boolean;
}

export interface Definition {
  normalizer?: Part | null;
  pre_tokenizer?: Part | null;
  added_tokens?: { content: string; rstrip?: boolean }[];
}

/** Before a single space between two plain characters, which no normaliser below removes or joins to it. */
const WORD_BREAK = /(?<=[!-~])(?= [!-~])/;
const MOST_WORDS = 50_000;
/** Longer ones, such as links, seldom come again. */
const LONGEST_REMEMBERED = 32;

/** Whether a text's tokens are those of its words, one after another. */
export function splitsAtWords({ normalizer, pre_tokenizer: splitter, added_tokens: added = [] }: Definition): boolean {
  return (
    [undefined, "BertNormalizer", "NFC"].includes(normalizer?.type) &&
    (splitter?.type === "BertPreTokenizer" || (splitter?.type === "ByteLevel" && splitter.use_regex !== false)) &&
    !added.some(({ content, rstrip }) => rstrip || /\S\s/.test(content))
  );
}

export function wordByWord(idsOf: (text: string) => number[]): (text: string) => number[] {
  const known = new Map<string, number[]>();
  return (text) => {
    const ids: number[] = [];
    for (const word of text.split(WORD_BREAK)) {
      let own = known.get(word);
      if (!own) {
        own = idsOf(word);
        if (known.size === MOST_WORDS) known.clear();
        // A slice would keep its whole post in memory.
        if (word.length <= LONGEST_REMEMBERED) known.set(structuredClone(word), own);
      }
      for (const id of own) ids.push(id);
    }
    return ids;
  };
}
