"""Scores by bm25s and bert-score, for agreement.js: JSON on standard input, JSON on standard output."""

import json
import sys

import bert_score
import bm25s

job = json.load(sys.stdin)
retriever = bm25s.BM25()
retriever.index(job["postTerms"], show_progress=False)
bm25 = [retriever.get_scores(terms).tolist() for terms in job["claimTerms"]]
_, _, f1 = bert_score.score(job["posts"], job["claims"], model_type=job["encoder"], num_layers=job["layer"])
json.dump({"bm25": bm25, "bertscore": f1.tolist()}, sys.stdout)
