from datetime import datetime, timezone

STARTED = datetime.now(timezone.utc)


def handle(event):
    return {"now": datetime.now(timezone.utc), "up_since": STARTED}
