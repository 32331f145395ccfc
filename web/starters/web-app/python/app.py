from flask import Flask, render_template, request

app = Flask(__name__)


def greet(name: str) -> str:
    return f"Hello, {name.strip() or 'world'}!"


@app.get("/")
def home() -> str:
    return render_template("home.html", greeting=greet(request.args.get("name", "")))


@app.get("/api/greeting")
def api_greeting() -> dict[str, str]:
    return {"message": greet(request.args.get("name", ""))}
