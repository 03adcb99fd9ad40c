"""PyTorch's side of gpu.js. It reads a job as JSON from standard input, and prints its result as JSON."""

import json
import sys
import time

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForSequenceClassification

job = json.load(sys.stdin)
device = job.get("device")


def load(dtype):
    return AutoModelForSequenceClassification.from_pretrained(job["encoder"], dtype=dtype).to(device).eval()


def seconds(step, size):
    """For all rows, sorted by length and padded beforehand, once the device is warm."""
    rows = [torch.tensor(row) for row in sorted(job["rows"], key=len)]
    parts = [rows[at : at + size] for at in range(0, len(rows), size)]
    padded = [pad_sequence(part, batch_first=True, padding_value=-1) for part in parts]

    def run(batches):
        start = time.perf_counter()
        results = [step(ids.clamp(min=0), ids >= 0) for ids in (one.to(device) for one in batches)]
        # Reading them waits for the device.
        torch.cat(results).cpu()
        return time.perf_counter() - start

    run([padded[0], padded[-1]])
    return run(padded)


@torch.inference_mode()
def label():
    """In each precision, at the better of two batch sizes. Float32 is true float32, as PyTorch has it by default."""
    found = {}
    for name in ["float32", "float16"]:
        model = load(getattr(torch, name))
        found[name] = min(seconds(lambda ids, mask: model(ids, mask).logits, size) for size in [64, 256])
    return found


def tune():
    from peft import LoraConfig, get_peft_model

    settings = LoraConfig(task_type="SEQ_CLS", r=job["rank"], target_modules=job["layers"])
    model = get_peft_model(load(torch.float32), settings)
    optimiser = torch.optim.AdamW(filter(lambda one: one.requires_grad, model.parameters()), fused=True)

    def step(ids, mask):
        optimiser.zero_grad()
        loss = model(input_ids=ids, attention_mask=mask, labels=ids[:, 1] % 3).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1)
        optimiser.step()
        return loss.detach()[None]

    return seconds(step, job["batch"])


def stand_in():
    """Random weights for the config.json in a folder."""
    model = AutoModelForSequenceClassification.from_config(AutoConfig.from_pretrained(job["encoder"]))
    model.save_pretrained(job["encoder"])


print(json.dumps({"label": label, "tune": tune, "stand-in": stand_in}[job["task"]]()))
