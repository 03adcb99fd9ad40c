"""Times PyTorch on token ids from standard input: peer.py encode|epoch|adapters ENCODER [bfloat16]. Prints seconds.

The tokens are sorted by length, and tokenizing is not timed.
"""

import json
import sys
import time

import torch
from transformers import AutoModel, AutoModelForSequenceClassification

job, encoder, *flags = sys.argv[1:]
BATCH = 32 if job == "epoch" else 16
HALVED = "bfloat16" in flags
# Weights that do not learn can be bfloat16 outright. Those that do stay float32 under autocast, as is usual.
DTYPE = torch.bfloat16 if HALVED and job != "epoch" else torch.float32


def batches():
    rows = sorted(map(torch.tensor, json.load(sys.stdin)), key=len)
    for start in range(0, len(rows), BATCH):
        part = rows[start : start + BATCH]
        ids, mask = (torch.nn.utils.rnn.pad_sequence(one, batch_first=True) for one in [part, [*map(torch.ones_like, part)]])
        yield {"input_ids": ids, "attention_mask": mask}


def encoding():
    model = AutoModel.from_pretrained(encoder, dtype=DTYPE)
    return torch.inference_mode()(lambda batch: model(**batch))


def with_adapters(model):
    """On the layers where the default preset has them."""
    from peft import LoraConfig, get_peft_model

    count = model.config.num_hidden_layers
    upper = "|".join(map(str, range(count // 3, count)))
    targets = rf".*\.layer\.({upper})\..*(value|value_proj|dense)"
    return get_peft_model(model, LoraConfig(task_type="SEQ_CLS", r=16, target_modules=targets))


def tuning():
    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=3, dtype=DTYPE)
    # Our adapters have no dropout.
    model = with_adapters(model).eval() if job == "adapters" else model.train()
    learning = [part for part in model.parameters() if part.requires_grad]
    optimiser = torch.optim.AdamW(learning, lr=5e-5, fused=True)

    def step(batch):
        with torch.autocast("cpu", torch.bfloat16, enabled=HALVED):
            loss = model(**batch, labels=torch.arange(len(batch["input_ids"])) % 3).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learning, 1)
        optimiser.step()
        optimiser.zero_grad()

    return step


run, feeds = encoding() if job == "encode" else tuning(), list(batches())
run(feeds[0])
started = time.perf_counter()
for feed in feeds:
    run(feed)
print(time.perf_counter() - started)
