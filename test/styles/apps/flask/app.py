import gzip
from hashlib import sha256
from threading import Event

from flask import Flask, Response, jsonify, make_response, redirect, render_template, request, url_for

app = Flask(__name__)
waiting = []


def wait():
    waiting.append(event := Event())
    event.wait(60)


@app.route("/echo/<path:rest>", methods=["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
def echo(rest):
    return {
        "method": request.method,
        "rest": rest,
        "query": request.args.to_dict(flat=False),
        "tags": [tag.strip() for tag in request.headers.get("x-tag", "").split(",")],
        "cookies": request.cookies,
        "type": request.content_type or None,
        "body": sha256(request.get_data()).hexdigest(),
    }


@app.post("/json")
def json():
    return {"parsed": request.get_json()}


@app.post("/form")
def form():
    return request.form.to_dict(flat=False)


@app.post("/upload")
def upload():
    file = request.files["file"]
    return {"note": request.form["note"], "name": file.filename, "body": sha256(file.read()).hexdigest()}


@app.get("/cookies")
def cookies():
    response = make_response("set")
    response.set_cookie("a", "1")
    response.set_cookie("b", "x y", httponly=True)
    return response


@app.get("/gzip")
def squeezed():
    return gzip.compress(b"squeezed", mtime=0), {"content-encoding": "gzip"}


@app.get("/redirect")
def moved():
    response = redirect(url_for("echo", rest="there"), 303)
    response.data = b""
    return response


@app.get("/empty")
def empty():
    return "", 204


@app.get("/healthz")
def health():
    return "unwell", 503


@app.get("/fail")
def fail():
    raise ValueError("private words")


@app.get("/link")
def link():
    return render_template("link.txt")


@app.get("/stream")
def stream():
    def events():
        yield "data: first\n\n"
        wait()
        yield "data: second\n\n"

    return Response(events(), mimetype="text/event-stream")


@app.get("/wait")
def through():
    wait()
    return "through"


@app.get("/waiting")
def count():
    return jsonify(len(waiting))


@app.post("/open")
def release():
    while waiting:
        waiting.pop().set()
    return ""


if __name__ == "__main__":
    app.run(debug=True)
