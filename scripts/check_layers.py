#!/usr/bin/python3
"""Checks that each folder includes only itself and the layers beneath it."""

import re
import sys
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[1]
# Lowest first, as in docs/architecture.md. A layer is a folder, or a .c and .h pair.
LAYERS = [
    "src/base",
    "src/model",
    "src/read",
    "cache",
    "symbols/index",
    "symbols/names",
    "symbols/source_urls",
    "symbols/cfi",
    "symbols/dwarf",
    "symbols/elf",
    "symbols/pdb",
    "symbols/portable_pdb",
    "symbols/coff",
    "symbols/mach_o",
    "symbols/breakpad",
    "symbols/kernel",
    "symbols/jit",
    "symbols/formats",
    "symbols/unpack",
    "symbols/indexer",
    "symbols/find",
    "symbols/load",
    "symbols/source",
    "symbols/symbolizer",
    "symbols/cache_contents",
    "src/unwind",
    "src/profile",
    "src/query",
    "src/annotate",
    "src/analysis",
    "src/write",
    "src/symbolize",
    "src/pipeline",
    "src/record",
    "src/api",
    "src/viewer",
    "src/cli",
]


def layer_of(path: Path) -> int:
    """-1 for a file in no layer."""
    return next((rank for rank, layer in enumerate(LAYERS) if path.with_suffix("").is_relative_to(layer)), -1)


def faults(root: Path) -> Iterator[str]:
    for source in sorted(path for top in ("src", "cache", "symbols") for path in (root / top).rglob("*.[ch]")):
        name = source.relative_to(root)
        if layer_of(name) < 0:
            yield f"{name}: is in no layer"
            continue
        for included in re.findall(r'^\s*#\s*include "(.*)"', source.read_text(), re.MULTILINE):
            rank = max(layer_of(Path(included)), layer_of("src" / Path(included)))
            if ".." in included or (rank < 0 and included != "config.h"):
                yield f"{name}: includes {included}, which is not named from a layer's folder"
            elif rank > layer_of(name):
                yield f"{name}: includes {included} from a layer above it"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else ROOT)) or None)
