def handle(event):
    return sum(event["input"])
