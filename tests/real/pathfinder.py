"""Prints what cuda-pathfinder knows and finds, one `kind<TAB>name<TAB>path` to a line.

Arguments limit it to those kinds.
"""

import sys
from collections.abc import Callable, Iterable

import cuda.pathfinder as pathfinder
from cuda.pathfinder._dynamic_libs.lib_descriptor import LIB_DESCRIPTORS
from cuda.pathfinder._headers.header_descriptor import HEADER_DESCRIPTORS

SEARCHES: list[tuple[str, Iterable[str], Callable[[str], str | None]]] = [
    ("header", HEADER_DESCRIPTORS, pathfinder.find_nvidia_header_directory),
    ("static", pathfinder.SUPPORTED_STATIC_LIBS, pathfinder.find_static_lib),
    ("bitcode", pathfinder.SUPPORTED_BITCODE_LIBS, pathfinder.find_bitcode_lib),
    ("binary", pathfinder.SUPPORTED_BINARY_UTILITIES, pathfinder.find_nvidia_binary_utility),
    ("dynamic", LIB_DESCRIPTORS, lambda name: pathfinder.load_nvidia_dynamic_lib(name).abs_path),
]

for kind, names, find in SEARCHES:
    if sys.argv[1:] and kind not in sys.argv[1:]:
        continue
    for name in names:
        try:
            path = find(name)
        except RuntimeError:
            path = None
        print(kind, name, path or "", sep="\t")
