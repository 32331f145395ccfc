import json
import os

CATALOG = json.loads(os.environ["CATALOG"])


def main() -> dict:
    return {
        "units": sum(product["stock"] for product in CATALOG),
        "value": sum(product["stock"] * product["price"] for product in CATALOG),
    }
