#!/usr/bin/env python3
"""Prints a seeded list of BLAS calls as CSV.

coverage  16-bit linear layers, spread evenly over their sizes: what the shipped winners were tuned on
untuned   FP16 layers drawn at random from the same space, to judge predictions by
cliffs    every operation, type, layout, beta and kind of batch, to look for slow classes
"""

import argparse
import csv
import random
import sys
from collections.abc import Iterator

Call = dict[str, str | int]


def size_at(share: float, least: int, most: int, step: int = 1) -> int:
    """The multiple of `step` that lies `share` of the way from `least` to `most` on a log scale."""
    return step * round(float(least * (most / least) ** share) / step)


def layer(element: str, trans: str, shares: tuple[float, float, float]) -> Call:
    m, n, k = size_at(shares[0], 256, 16384, 128), size_at(shares[1], 8, 16384, 8), size_at(shares[2], 256, 16384, 128)
    return {"type": element, "trans": trans, "m": m, "n": n, "k": k}


def halton(index: int, base: int) -> float:
    return 0.0 if index == 0 else (index % base + halton(index // base, base)) / base


def coverage(count: int, _: random.Random) -> Iterator[Call]:
    for element in ("f16", "bf16"):
        for trans in ("TN", "NN"):
            for i in range(1, count // 4 + 1):
                yield layer(element, trans, (halton(i, 3), halton(i, 2), halton(i, 5)))


def untuned(count: int, draw: random.Random) -> Iterator[Call]:
    for i in range(count):
        yield layer("f16", ("TN", "NN")[i % 2], (draw.random(), draw.random(), draw.random()))


# The ranges of m, n, k and the batch.
SHAPES = {
    "cube": ((256, 3000), (256, 3000), (256, 3000), (1, 1)),
    "few rows": ((1, 32), (2000, 16000), (500, 4000), (1, 1)),
    "few columns": ((2000, 8000), (1, 32), (500, 4000), (1, 1)),
    "deep": ((16, 256), (16, 256), (8000, 64000), (1, 1)),
    "shallow": ((1000, 4000), (1000, 4000), (8, 128), (1, 1)),
    "batch": ((32, 256), (32, 256), (32, 256), (16, 256)),
    "tiny batch": ((2, 32), (2, 32), (2, 32), (2000, 20000)),
}


WIDE, COMPLEX = ("f32", "f64", "c32", "c64"), ("c32", "c64")
NARROW = {"f8e4m3": "bf16", "i8": "i32"}  # With the type of their output.
# The types of each operation, and how often it is drawn.
OPERATIONS = {
    "gemm": ((*WIDE, "f16", "bf16", *NARROW), 32),
    "trsm": (WIDE, 4),
    **{op: (WIDE, 2) for op in ("symm", "syrk", "syr2k", "trmm")},
    **{op: (COMPLEX, 1) for op in ("hemm", "herk", "her2k")},
}


def any_call(draw: random.Random) -> Call:
    """Of a kind that cuBLAS has too: it batches only GEMM and TRSM, and takes 8 bits only in aligned TN."""
    op = draw.choices(list(OPERATIONS), [weight for _, weight in OPERATIONS.values()])[0]
    element = draw.choice(OPERATIONS[op][0])
    batches = op in ("gemm", "trsm") and element not in NARROW
    shape = draw.choice([name for name in SHAPES if batches or "batch" not in name])
    step = 1 if shape == "tiny batch" else draw.choice((1, 8, 8))
    m, n, k, batch = (size_at(draw.random(), *sizes) for sizes in SHAPES[shape])
    if element in NARROW:
        sizes: Call = {"m": m + -m % 16, "n": n, "k": k + -k % 16}
        return {"op": op, "type": element, "out_type": NARROW[element], "trans": "TN", "beta": 0, **sizes}
    m, n, k = (size if size < step else size // step * step for size in (m, n, k))
    letters = "NTC" if element in COMPLEX else "NT"
    call: Call = {"op": op, "type": element, "m": m, "n": n, "batch": batch, "beta": draw.choice((0, 1))}
    if batch > 1:
        call["batch_kind"] = "pointers" if op == "trsm" else draw.choice(("strided", "pointers"))
    if op == "gemm":
        output = draw.choice((element, element, "f32")) if element.endswith("16") else element
        return call | {"k": k, "trans": draw.choice(letters) + draw.choice(letters), "out_type": output}
    call["uplo"] = draw.choice("UL")
    if op.endswith("k"):
        return call | {"n": m, "k": k, "trans": draw.choice("NC" if op.startswith("her") else "NT")}
    call["side"] = draw.choice("LR")
    if op.startswith("tr"):
        call |= {"trans": draw.choice(letters), "diag": draw.choice("NU"), "beta": ""}
    return call


def cliffs(count: int, draw: random.Random) -> Iterator[Call]:
    return (any_call(draw) for _ in range(count))


def main() -> None:
    lists = {"coverage": coverage, "untuned": untuned, "cliffs": cliffs}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("list", choices=lists)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    calls = list(lists[options.list](options.count, random.Random(options.seed)))
    writer = csv.DictWriter(sys.stdout, list({key: None for call in calls for key in call}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(calls)


if __name__ == "__main__":
    main()
