import base64
import hmac
import json
import os

from flask import request

KEY = os.environ["SIGNING_KEY"].encode()


def main() -> dict:
    payload, _, signature = request.headers["X-Fission-Params-receipt"].encode().partition(b".")
    if not hmac.compare_digest(signature, hmac.new(KEY, payload, "sha256").hexdigest().encode()):
        return {"status": 404, "body": {"error": "This is not one of our receipts."}}
    return {"body": json.loads(base64.urlsafe_b64decode(payload + b"=="))}
