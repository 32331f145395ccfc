import json
import os
import time
import urllib.request

DAY_SECONDS = 86_400

TEAM = [name.strip() for name in os.environ.get("TEAM", "").split(",") if name.strip()]
if not TEAM:
    raise RuntimeError("Set the variable TEAM to names, with commas between.")


def on_duty(now: float) -> str:
    """It depends on the date in UTC alone, so a run that is missed shifts nobody's turn."""
    return TEAM[int(now // DAY_SECONDS) % len(TEAM)]


def post_to_chat(url: str, text: str) -> None:
    body = json.dumps({"text": text}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    # A refusal raises, which marks the run as failed in the history.
    urllib.request.urlopen(request, timeout=10).close()


def main() -> dict[str, str]:
    text = f"{on_duty(time.time())} is on duty today."
    print(text)
    if url := os.environ.get("CHAT_WEBHOOK_URL"):
        post_to_chat(url, text)
    return {"text": text}
