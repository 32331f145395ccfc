import hashlib
import hmac
import os
from typing import Any

from flask import Flask, request
from flask.typing import ResponseReturnValue

# Raising as the code loads fails the deploy, which is better than failing every call.
SECRET = os.environ.get("WEBHOOK_SECRET", "").encode()
if not SECRET:
    raise RuntimeError("Set the secret WEBHOOK_SECRET.")

app = Flask(__name__)


def handle_event(event: dict[str, Any]) -> None:
    """Your work goes here. A delivery can come twice, so it must be safe to repeat."""
    print("Received", event.get("action"))


def is_signed(body: bytes, signature: str) -> bool:
    """A signature is `sha256=` and the HMAC of the body's exact bytes, as GitHub sends it."""
    expected = "sha256=" + hmac.new(SECRET, body, hashlib.sha256).hexdigest()
    return hmac.compare_digest(signature.encode(), expected.encode())


def refuse(status: int, error: str) -> ResponseReturnValue:
    """An async call that answers 400 or more is retried, which would not help here."""
    print("Refused:", error)
    is_async = "X-Sless-Attempt" in request.headers
    return {"error": error}, 200 if is_async else status


@app.post("/")
def receive() -> ResponseReturnValue:
    if not is_signed(request.get_data(), request.headers.get("X-Hub-Signature-256", "")):
        return refuse(401, "Wrong signature.")

    event = request.get_json(force=True, silent=True)
    if not isinstance(event, dict):
        return refuse(400, "The body must be a JSON object.")

    handle_event(event)
    return {"received": True}
