"""Times ONNX Runtime in int8 on token ids from standard input: peer_onnx.py ENCODER WORK_FOLDER. Prints seconds.

The tokens are sorted by length, and tokenizing is not timed. It tries its forms on a sample, and times the fastest:
with and without fused layers, batches of several sizes, and a thread on each core or all cores on each batch.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np
import onnxruntime

encoder, work = sys.argv[1], Path(sys.argv[2])
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
FILES = [work / "plain-int8.onnx", work / "fused-int8.onnx"]
SAMPLE_TOKENS = 4000


def convert():
    import torch
    from onnx import TensorProto
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModel

    class Tokens(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = AutoModel.from_pretrained(encoder, dtype=torch.float32, attn_implementation="eager")

        def forward(self, ids, mask):
            return self.model(input_ids=ids, attention_mask=mask).last_hidden_state

    work.mkdir(parents=True, exist_ok=True)
    model, ids, plain, fused = Tokens().eval(), torch.ones(2, 9, dtype=torch.long), work / "plain.onnx", work / "fused.onnx"
    axes = {name: {0: "batch", 1: "tokens"} for name in ["ids", "mask", "states"]}
    names = {"input_names": ["ids", "mask"], "output_names": ["states"]}
    torch.onnx.export(model, (ids, ids.tril(5)), plain, dynamo=False, dynamic_axes=axes, opset_version=17, **names)
    config = model.model.config
    optimize_model(str(plain), "bert", config.num_attention_heads, config.hidden_size, opt_level=0).save_model_to_file(str(fused))
    for source, file in zip([plain, fused], FILES):
        quantize_dynamic(source, file, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": TensorProto.FLOAT})
        source.unlink()


def batches(rows, size):
    for start in range(0, len(rows), size):
        part = rows[start : start + size]
        ids, mask = np.zeros((2, len(part), max(map(len, part))), np.int64)
        for at, row in enumerate(part):
            ids[at, : len(row)], mask[at, : len(row)] = row, 1
        yield {"ids": ids, "mask": mask}


def open_session(file, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def seconds(session, threads, size, rows):
    feeds = list(batches(rows, size))
    with ThreadPoolExecutor(CORES // threads) as pool:
        started = time.perf_counter()
        list(pool.map(lambda feed: session.run(None, feed) and None, feeds))
        return time.perf_counter() - started


if not all(file.exists() for file in FILES):
    convert()
rows = sorted(json.load(sys.stdin), key=len)
middle = rows[len(rows) // 2]
sample = [middle] * max(2 * CORES, SAMPLE_TOKENS // len(middle))
sessions = [(open_session(file, threads), threads) for file in FILES for threads in {1, CORES}]
forms = [(*session, size) for session in sessions for size in [1, 4, 16] if size * CORES <= len(sample)]
for session in sessions:
    seconds(*session, 1, sample[:CORES])
best = min(forms, key=lambda form: seconds(*form, sample))
print(f"{Path(best[0]._model_path).stem}, {best[1]} threads a batch, {best[2]} to a batch", file=sys.stderr)
print(seconds(*best, rows))
