"""Times one peer on one case, from host arrays to host arrays. compare.js calls it.

usage: peers.py CASE.safetensors OPERATION PEER DEVICE RESULT.safetensors

It prints the median milliseconds of the peer's fastest form as JSON, and saves that form's numbers.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator

import torch
from forms import BLOCKS, Lowered, keops_terms, library, lower, sorted_distance_sums, term
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

K = 10
case_path, operation, peer, device, result_path = sys.argv[1:]
with safe_open(case_path, "pt") as file:
    case = {name: file.get_tensor(name) for name in file.keys()}
    meta = file.metadata()
model, dim, max_chain = meta["model"], int(meta["dim"]), int(meta["maxChain"])
SIGN = 1 if model == "tucker" else -1

Kernel = Callable[[Lowered], tuple[Tensor, ...]]


def reduce_block(matrices: list[Tensor]) -> tuple[Tensor, ...]:
    if operation == "acs":
        return (sum(matrices).sum(1),)
    return (SIGN * matrices[0],)


def pack(part: Tensor) -> Tensor:
    """A block's own copy. Rows a power of two apart would evict each other from a CPU's cache, so they are padded."""
    # An expanded tensor stays one, so that the compiler reads it once for both relations.
    if part.stride(0) == 0 and len(part) > 1:
        return pack(part[:1]).expand_as(part)
    return torch.nn.functional.pad(part, (0, 48))[..., :-48] if device == "cpu" else part.contiguous()


def in_blocks(block: Callable, pairs: int, width: int) -> Kernel:
    """Runs `block` on so many pairs at a time. Row sums are also cut by tails, at `width`."""

    def cut(tensors: tuple[Tensor, ...], size: int) -> list[tuple[Tensor, ...]]:
        return list(zip(*([pack(part) for part in v.split(size, -1)] for v in tensors)))

    def run(lowered: Lowered) -> tuple[Tensor, ...]:
        count = lowered.tails[0].shape[-1]
        across = min(count, width) if operation == "acs" else count
        columns, rows = cut(lowered.tails, across), []
        for heads in cut(lowered.heads, max(1, pairs // across)):
            values = sum(block(lowered.form, heads, tails, lowered.c)[0] for tails in columns[1:])
            first = block(lowered.form, heads, columns[0], lowered.c)[0]
            whole = first if len(columns) == 1 else first + values
            rows.append(whole.topk(K) if operation == "topk" else (whole,))
        return tuple(torch.cat(parts) for parts in zip(*rows))

    return run


def keops(lowered: Lowered) -> tuple[Tensor, ...]:
    agree, disagree = keops_terms(lowered)
    return ((agree + disagree).sum(-1).sum(1, backend="GPU_1D" if device == "cuda" else "CPU")[:, 0],)


def forms() -> Iterator[tuple[str, Kernel]]:
    reduced = lambda block: lambda *args: reduce_block(block(*args))
    if peer == "eager":
        for power in (24, 26) if device == "cuda" else (15, 17, 20):
            yield f"blocks of 2^{power}", in_blocks(reduced(library), 1 << power, 1 << 14)
    elif peer == "compile":
        mode = "max-autotune-no-cudagraphs" if device == "cuda" else "default"
        for name in ("inner", "outer") if device == "cuda" else ("inner", "broadcast"):
            torch._dynamo.reset()
            block = torch.compile(reduced(BLOCKS[name]), dynamic=False, mode=mode)
            yield name, in_blocks(block, 1 << (30 if device == "cuda" else 24 if operation == "acs" else 21), 1 << 16)
    elif peer == "keops":
        yield "one reduction", keops
    else:
        for variant in ("batched", "ordered"):
            yield variant, lambda lowered, variant=variant: (sorted_distance_sums(lowered, variant).sum(0),)


def sums_by_relation(lowered: Lowered) -> Tensor:
    """Row sums over the few known posts, as [relation, head]."""
    if peer == "sorted":
        return sorted_distance_sums(lowered, "batched")
    height = 1 << (16 if device == "cuda" else 11)
    blocks = zip(*(v.split(height, -1) for v in lowered.heads))
    return torch.cat([torch.stack(library(lowered.form, h, lowered.tails, lowered.c)).sum(2) for h in blocks], 1)


def acs(kernel: Kernel, on: dict[str, Tensor], against: Callable[[Tensor], Lowered]) -> dict[str, Tensor]:
    known, stances, count = on["known"], on["knownStances"], len(on["unknown"])
    accepts, rejects = (sums_by_relation(against(known[stances == stance])).double() for stance in (0, 1))
    level = SIGN * (accepts + rejects.flip(0)) / len(known)
    own = against(on["unknown"])
    self_links = term(own.form, own.heads, own.tails, own.c).sum((0, 1))
    link = SIGN * (kernel(own)[0].double() - self_links) / (2 * (count - 1))
    # Every later level is p·m + q·link + shared, so the hops need only these three numbers.
    m = level.mean(0)
    means = torch.stack([m.mean(), link.mean(), m.new_ones(())]).cpu()
    weights, total = torch.tensor([1.0, 0, 0]).double(), torch.zeros(3).double()
    for _ in range(max_chain - 1):
        weights = (torch.tensor([0, 0, count]) * (weights @ means) - weights) / (count - 1) + torch.tensor([0, 1, 0])
        total += weights
    p, q, shared = total.tolist()
    accept, reject = (level + (p * m + q * link + shared)) / max_chain
    return {"accept": accept, "reject": reject}


def job(kernel: Kernel) -> dict[str, Tensor]:
    on = {name: tensor.to(device) for name, tensor in case.items()}
    relations = torch.stack([on["agree"], on["disagree"]] if operation == "acs" else [on["agree"]])
    against = lambda tails: lower(model, dim, relations, on.get("core"), on["unknown"], tails)
    result = acs(kernel, on, against) if operation == "acs" else dict(zip(("scores", "indices"), kernel(against(on["known"]))))
    return {name: tensor.cpu() for name, tensor in result.items()}


def measure(kernel: Kernel) -> tuple[float, dict[str, Tensor]]:
    result, times = job(kernel), []
    while len(times) < 5 and sum(times) < 2000:
        start = time.perf_counter()
        job(kernel)
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times), result


runs = {name: measure(kernel) for name, kernel in forms()}
form = min(runs, key=lambda name: runs[name][0])
save_file({name: tensor.float().contiguous() for name, tensor in runs[form][1].items()}, result_path)
print(json.dumps({"form": form, "ms": runs[form][0], "all": {name: run[0] for name, run in runs.items()}}))
