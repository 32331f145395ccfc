"""Holds this release's adapter already compiled, which spares each start of a function that work.

Run as a program, it compiles the modules that the engine has written beside it.
"""

from __future__ import annotations

import json
import marshal
from pathlib import Path
from types import CodeType

SOURCES = Path(__file__).with_name("adapter.json")
CACHE = Path(__file__).with_name("adapter.cache")

# By module name and source, so that the adapter of another release finds only what has not changed.
CODE: dict[tuple[str, str], CodeType] = marshal.loads(CACHE.read_bytes()) if CACHE.exists() else {}

if __name__ == "__main__":
    modules = json.loads(SOURCES.read_bytes()).items()
    compiled = {(name, text): compile(text, name, "exec", dont_inherit=True) for name, text in modules}
    CACHE.write_bytes(marshal.dumps(compiled))
