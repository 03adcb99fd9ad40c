"""Writes the spaCy parses of posts as CoNLL-U. It reads JSON Lines with `id` and `text`, as `stancegraph prepare` writes.

python parse-posts.py [SPACY_MODEL] < posts.jsonl > parses.conllu
"""

import json
import sys

import spacy

sys.stdin.reconfigure(encoding="utf-8-sig")
sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")
nlp = spacy.load(sys.argv[1] if len(sys.argv) > 1 else "en_core_web_sm", disable=["ner"])


def one_line(value):
    """spaCy makes words of line breaks and runs of spaces, which CoNLL-U cannot hold."""
    return " ".join(str(value).split())


posts = (json.loads(line) for line in sys.stdin if line.strip())
for doc, post_id in nlp.pipe(((one_line(post["text"]), one_line(post["id"])) for post in posts), as_tuples=True):
    for number, sentence in enumerate(doc.sents, 1):
        if number == 1:
            print(f"# newdoc id = {post_id}")
        print(f"# sent_id = {post_id}-{number}\n# text = {sentence.text}")
        for word in sentence:
            head = 0 if word.head == word else word.head.i - sentence.start + 1
            cells = [word.i - sentence.start + 1, word.text, word.lemma_, word.pos_, word.tag_, word.morph, head]
            cells += [word.dep_.lower(), "", "" if word.whitespace_ else "SpaceAfter=No"]
            print("\t".join(str(cell) or "_" for cell in cells))
        print()
