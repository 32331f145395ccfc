import json
import os

from flask import request

RATES = json.loads(os.environ["SHIPPING_RATES"])


def main() -> dict:
    country = request.headers["X-Fission-Params-country"].lower()
    if country not in RATES:
        return {"status": 404, "body": {"error": "We do not ship there."}}
    return {"body": {"country": country, "price": RATES[country]}}
