"""Link scores in PyTorch and KeOps, in the strongest forms that we found for each.

A `Lowered` holds what is linear in the posts, so that no peer repeats it for each pair. Its tensors are
[relation, coordinate, post], and a term is |a - z|, |a t + b z + c| or a z.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass
class Lowered:
    form: str
    heads: tuple[Tensor, ...]
    tails: tuple[Tensor, ...]
    c: Tensor


def lower(model: str, dim: int, relations: Tensor, core: Tensor | None, heads: Tensor, tails: Tensor) -> Lowered:
    x, z, r = heads.T.contiguous(), tails.T.contiguous(), relations[:, :dim, None]
    each = lambda posts: posts.expand(len(relations), -1, -1)
    if model == "transms":
        b = relations[:, dim, None, None] * x - torch.tanh(x * r)
        return Lowered("bent", (each(-x), b), (each(z), torch.tanh(z * r)), r)
    if model == "tucker":
        return Lowered("product", (torch.einsum("ijk,qj->qki", core.view(dim, dim, dim), relations) @ x,), (each(z),), r)
    if model == "transd":
        move = lambda e: e[:dim] + relations[:, dim:, None] * (e[:dim] * e[dim:]).sum(0)
        return Lowered("distance", (move(x) + r,), (move(z),), r)
    if model == "rotate":
        real, imaginary = x.chunk(2)
        turned = torch.cat([real * r.cos() - imaginary * r.sin(), real * r.sin() + imaginary * r.cos()], 1)
        return Lowered("distance", (turned,), (each(z),), torch.zeros_like(turned[..., :1]))
    return Lowered("distance", (x + r,), (each(z),), r)


def term(form: str, heads: list, tails: list, c: object) -> Tensor:
    if form == "bent":
        return (heads[0] * tails[1] + (heads[1] * tails[0] + c)).abs()
    return heads[0] * tails[0] if form == "product" else (heads[0] - tails[0]).abs()


# A block gives sums of terms over coordinates, as [relation][head, tail].
Block = Callable[[str, tuple[Tensor, ...], tuple[Tensor, ...], Tensor], list[Tensor]]


def broadcast(form: str, heads: tuple[Tensor, ...], tails: tuple[Tensor, ...], c: Tensor) -> list[Tensor]:
    return list(term(form, [h[..., None] for h in heads], [t[:, :, None] for t in tails], c[..., None]).sum(1))


def library(form: str, heads: tuple[Tensor, ...], tails: tuple[Tensor, ...], c: Tensor) -> list[Tensor]:
    """cdist or a matrix product where one fits, else broadcasting in place."""
    if form == "bent":
        (a, b), (z, t) = heads, tails
        terms = torch.addcmul(c[..., None], b[..., None], z[:, :, None])
        return list(terms.addcmul_(a[..., None], t[:, :, None]).abs_().sum(1))
    pairs = zip(heads[0], tails[0])
    return [a.T @ z if form == "product" else torch.cdist(a.T.contiguous(), z.T.contiguous(), p=1) for a, z in pairs]


def written_out(axis: int, form: str, heads: tuple[Tensor, ...], tails: tuple[Tensor, ...], c: Tensor) -> list[Tensor]:
    """Each coordinate spelled out, for the compiler to fuse. Tails lie along `axis` while it does."""

    def one(q: int, k: int) -> Tensor:
        return term(form, [h[q, k].unsqueeze(axis) for h in heads], [t[q, k].unsqueeze(1 - axis) for t in tails], c[q, k])

    sums = [sum(one(q, k) for k in range(heads[0].shape[1])) for q in range(len(c))]
    return sums if axis == 1 else [matrix.T for matrix in sums]


BLOCKS: dict[str, Block] = {
    "library": library,
    "broadcast": broadcast,
    "inner": functools.partial(written_out, 1),
    "outer": functools.partial(written_out, 0),
}


def keops_terms(lowered: Lowered) -> list:
    """Each relation's terms as a symbolic matrix of vectors."""
    from pykeops.torch import Pm, Vi, Vj

    def one(q: int) -> object:
        # What both relations share is passed once.
        own = lambda wrap, v: shared[id(v)] if v.stride(0) == 0 else wrap(v[q].T.contiguous())
        heads, tails = [own(Vi, h) for h in lowered.heads], [own(Vj, t) for t in lowered.tails]
        return term(lowered.form, heads, tails, Pm(lowered.c[q, :, 0].contiguous()))

    sides = ((Vi, lowered.heads), (Vj, lowered.tails))
    shared = {id(v): wrap(v[0].T.contiguous()) for wrap, side in sides for v in side if v.stride(0) == 0}
    return [one(q) for q in range(len(lowered.c))]


def sorted_distance_sums(lowered: Lowered, variant: str) -> Tensor:
    """TransE's row sums as [relation, head], by sorting and float64 prefix sums."""
    a, z = lowered.heads[0], lowered.tails[0][0]

    def against(queries: Tensor, keys: Tensor, prefix: Tensor) -> Tensor:
        below = torch.searchsorted(keys, queries)
        return queries.double() * (2 * below - keys.shape[-1]) + prefix[..., -1:] - 2 * prefix.gather(-1, below)

    prefix_of = lambda keys: torch.nn.functional.pad(keys.cumsum(-1, dtype=torch.float64), (1, 0))
    keys, order = z.sort()
    prefix = prefix_of(keys)
    if variant == "batched" or a.shape[-1] != z.shape[-1]:
        return torch.stack([against(queries, keys, prefix).sum(0) for queries in a])
    # The heads are the tails, so in the tails' order their searches stay in cache.
    sums = a.new_zeros(a.shape[-1], dtype=torch.float64)
    for k in range(len(z)):
        sums.index_add_(0, order[k], sum(against(keys[k] + r, keys[k], prefix[k]) for r in lowered.c[:, k]))
    return sums[None]
