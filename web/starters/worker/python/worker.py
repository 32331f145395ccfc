from flask import request


def is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def cents_of(item: object) -> int:
    if isinstance(item, dict) and is_count(item.get("price_cents")) and is_count(item.get("quantity")):
        return int(item["price_cents"] * item["quantity"])
    raise ValueError("Each item needs price_cents and quantity, as whole numbers.")


def main() -> dict[str, int]:
    """Is called with each message. If it raises, the message is tried again."""
    # A message can come twice, with the same id. Use it to make your work safe to repeat.
    message_id = request.headers.get("X-Sless-Message-Id", "none")
    message = request.get_json(force=True, silent=True)
    order = message if isinstance(message, dict) else {}
    if not isinstance(order.get("id"), str) or not isinstance(order.get("items"), list):
        raise ValueError("An order needs an id and a list of items.")

    total = sum(cents_of(item) for item in order["items"])
    print(f"Order {order['id']} comes to {total} cents (message {message_id}).")
    return {"total_cents": total}
