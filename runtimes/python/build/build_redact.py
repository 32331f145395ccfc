"""The forms in which a tool may print a variable's value, or the secret part of it."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from urllib.parse import quote, unquote

# A shorter value is no secret, and hiding it would make the log unreadable.
SHORTEST = 4


def spellings_of(value: str) -> set[str]:
    logins = re.findall(r"://([^/\s]+)@", value)
    # A login without a password is a token.
    passwords = [login.split(":", 1)[-1] for login in logins]
    parts = {part.strip() for part in [value, *value.splitlines(), *logins, *passwords]}
    return {
        spelling
        for part in parts | {unquote(part) for part in parts}
        if len(part) >= SHORTEST
        for spelling in (
            part,
            quote(part, safe=""),
            json.dumps(part)[1:-1],
            b64encode(part.encode()).decode(),
        )
    }
