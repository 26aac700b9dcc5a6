#!/usr/bin/env python3
"""Reads the CSV of `gemmsmith bench`, and lists the classes of call and the calls that lose most to the vendor."""

import argparse
import csv
import statistics
from collections import defaultdict

Row = dict[str, str]


def ratio_of(row: Row) -> float:
    return float(row["vendor_us"]) / float(row["time_us"])


def shape_of(row: Row) -> str:
    m, n, k, batch = (int(row[size]) for size in ("m", "n", "k", "batch"))
    if batch > 1:
        return "tiny batch" if max(m, n, k) <= 32 else "batch"
    if min(m, n) <= 32:
        return "few rows" if m <= n else "few columns"
    return "deep" if k > 16 * max(m, n) else "shallow" if 8 * k <= min(m, n) else "cube"


def classes_of(row: Row) -> list[str]:
    kind, shape = f"{row['op']} {row['type']}", shape_of(row)
    aligned = all(int(row[ld]) % 8 == 0 for ld in ("lda", "ldb", "ldc"))
    return [
        kind,
        f"{kind}, {shape}",
        f"{row['op']} {row['trans_a']}{row['trans_b']}, {shape}",
        f"{kind}, {'aligned' if aligned else 'unaligned'}",
        f"{kind} to {row['out_type']}, beta {row['beta']}",
        f"{row['op']}, {row['batch_kind']} {shape}",
    ]


def summary_of(rows: list[Row]) -> str:
    ratios = sorted(map(ratio_of, rows))
    vendor, ours = (sum(int(row["calls"]) * float(row[time]) for row in rows) for time in ("vendor_us", "time_us"))
    return (
        f"{len(rows):5} calls  weighted {vendor / ours:.3f}  geometric mean {statistics.geometric_mean(ratios):.3f}"
        f"  5th percentile {ratios[len(ratios) // 20]:.3f}  worst {ratios[0]:.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=argparse.FileType())
    parser.add_argument("--top", type=int, default=10)
    options = parser.parse_args()
    rows = [row for row in csv.DictReader(options.csv) if row["time_us"] and row["vendor_us"]]
    if not rows:
        parser.error("no row has both our time and the vendor's")
    classes = defaultdict(list)
    for row in rows:
        for name in classes_of(row):
            classes[name].append(row)

    ranked = sorted(classes, key=lambda name: statistics.geometric_mean(map(ratio_of, classes[name])))
    for name in ranked[: options.top]:
        print(f"{name:36}{summary_of(classes[name])}")
    for row in sorted(rows, key=ratio_of)[: options.top]:
        call = "{op} {type}>{out_type} {side}{trans_a}{trans_b} {m}x{n}x{k} batch {batch} {batch_kind} beta {beta}"
        print(f"{ratio_of(row):.3f}  {call.format_map(row)}  {row['kernel']}")
    print(f"{'all':36}{summary_of(rows)}")


if __name__ == "__main__":
    main()
