"""Times PyTorch on posts from standard input: peer.py encode|epoch ENCODER [sorted] [onednn] [adapters]. Prints seconds."""

import json
import random
import sys
import time

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

job, encoder, *flags = sys.argv[1:]
BATCH = 16 if "adapters" in flags else 32
posts = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(encoder)

if "onednn" in flags:
    # PyTorch sends float32 products to its BLAS unless the input is a oneDNN tensor.
    torch.nn.Linear.forward = lambda self, x: torch.nn.functional.linear(
        x.to_mkldnn(), self.weight, self.bias
    ).to_dense()


def batches(*columns):
    rows = tokenizer(*[[post[column] for post in posts] for column in columns], truncation=True, max_length=128)
    order = list(range(len(posts)))
    random.Random(1).shuffle(order)
    if "sorted" in flags:
        order.sort(key=lambda at: len(rows["input_ids"][at]))
    for start in range(0, len(order), BATCH):
        picked = order[start : start + BATCH]
        yield picked, tokenizer.pad({name: [rows[name][at] for at in picked] for name in rows}, return_tensors="pt")


def encode(model):
    with torch.inference_mode():
        for _, batch in batches("text"):
            mask = batch["attention_mask"].unsqueeze(-1)
            (model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)


def with_adapters(model):
    """On the layers where the default preset has them."""
    from peft import LoraConfig, get_peft_model

    count = model.config.num_hidden_layers
    upper = "|".join(map(str, range(count // 3, count)))
    targets = rf".*\.layer\.({upper})\..*(value|value_proj|dense)"
    return get_peft_model(model, LoraConfig(task_type="SEQ_CLS", r=16, target_modules=targets))


def epoch(model):
    # Our adapters have no dropout.
    model.train("adapters" not in flags)
    optimiser = torch.optim.AdamW([part for part in model.parameters() if part.requires_grad], lr=8e-5, fused=True)
    for picked, batch in batches("text", "claim"):
        model(**batch, labels=torch.tensor([posts[at]["truth"] for at in picked])).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()


if job == "encode":
    run, model = encode, AutoModel.from_pretrained(encoder)
else:
    run, model = epoch, AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=3)
if "adapters" in flags:
    model = with_adapters(model)
started = time.perf_counter()
run(model)
print(time.perf_counter() - started)
