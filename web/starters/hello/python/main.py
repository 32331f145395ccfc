def handler(context):
    name = context.request.args.get("name", "world")
    print("Greeting", name)

    return {
        "status": 200,
        "body": {"message": f"Hello, {name}!"},
    }
