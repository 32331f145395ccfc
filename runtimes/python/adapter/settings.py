"""What the deploy and the build left for the adapter. `src/languages/adapter.ts` describes both."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from .files import BUILD_FOLDER

SETTINGS_KEY = "sless.json"

Settings = dict[str, Any]


def read_settings() -> Settings:
    """Only the function's own Secrets are mounted, so any match is ours."""
    secrets = Path(os.environ.get("SLESS_SECRETS_DIR") or "/secrets")
    for path in sorted(secrets.glob(f"*/*/{SETTINGS_KEY}")):
        try:
            settings = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue
        if isinstance(settings, dict) and settings.get("format") == 1:
            return settings
    raise RuntimeError(f"No Secret under {secrets} holds {SETTINGS_KEY}. Deploy the function again.")


def is_event_convention(settings: Settings) -> bool:
    return settings.get("convention") == "event"


def build_warnings() -> list[str]:
    report = BUILD_FOLDER / "report.json"
    return list(json.loads(report.read_bytes())["warnings"]) if report.is_file() else []
