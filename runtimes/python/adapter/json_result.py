"""A handler's result as JSON."""

from __future__ import annotations

import json
from typing import Any


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=False, default=as_json)


def as_json(value: Any) -> Any:
    """What database drivers give: dates, decimals and UUIDs."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if type(value).__name__ in ("Decimal", "UUID"):
        return str(value)
    raise TypeError(f"The result holds a {type(value).__name__}, which JSON cannot")
