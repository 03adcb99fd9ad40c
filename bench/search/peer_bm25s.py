"""bm25s as its README uses it, from file to result. Usage: peer_bm25s.py POSTS.jsonl CLAIMS.json OUT.jsonl"""

import json
import sys

import bm25s
import Stemmer

posts_file, claims_file, out_file = sys.argv[1:]
with open(posts_file, encoding="utf-8") as lines:
    posts = [json.loads(line) for line in lines]
with open(claims_file, encoding="utf-8") as file:
    claims = json.load(file)

settings = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
retriever = bm25s.BM25()
retriever.index(bm25s.tokenize([post["text"] for post in posts], **settings), show_progress=False)
places, scores = retriever.retrieve(bm25s.tokenize(claims, **settings), k=100, show_progress=False)

with open(out_file, "w", encoding="utf-8") as out:
    for claim, row, row_scores in zip(claims, places, scores):
        for place, score in zip(row, row_scores):
            out.write(json.dumps({**posts[place], "claim": claim, "score": float(score)}) + "\n")
