import asyncio
import gzip
from contextlib import asynccontextmanager
from hashlib import sha256
from typing import Annotated, Any

from fastapi import Body, FastAPI, Form, Request, Response, UploadFile
from fastapi.responses import PlainTextResponse, RedirectResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles


@asynccontextmanager
async def lifespan(_):
    yield {"waiting": []}


app = FastAPI(lifespan=lifespan)
app.mount("/static", StaticFiles(directory="static"))


async def wait(request):
    request.state.waiting.append(event := asyncio.Event())
    await event.wait()


@app.api_route("/echo/{rest:path}", methods=["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
async def echo(rest: str, request: Request):
    return {
        "method": request.method,
        "rest": rest,
        "query": request.query_params.multi_items(),
        "tags": [tag.strip() for tag in ",".join(request.headers.getlist("x-tag")).split(",")],
        "cookies": request.cookies,
        "type": request.headers.get("content-type"),
        "body": sha256(await request.body()).hexdigest(),
    }


@app.post("/json")
def json(parsed: Annotated[Any, Body()]):
    return {"parsed": parsed}


@app.post("/form")
async def form(request: Request):
    return (await request.form()).multi_items()


@app.post("/upload")
async def upload(note: Annotated[str, Form()], file: UploadFile):
    return {"note": note, "name": file.filename, "body": sha256(await file.read()).hexdigest()}


@app.get("/cookies")
def cookies(response: Response):
    response.set_cookie("a", "1")
    response.set_cookie("b", "x y", httponly=True)
    return "set"


@app.get("/gzip")
def squeezed():
    return PlainTextResponse(gzip.compress(b"squeezed", mtime=0), headers={"content-encoding": "gzip"})


@app.get("/redirect")
def moved(request: Request):
    return RedirectResponse(request.url_for("echo", rest="there"), 303)


@app.get("/empty", status_code=204)
def empty():
    pass


@app.get("/healthz")
def health():
    return PlainTextResponse("unwell", 503)


@app.get("/fail")
def fail():
    raise ValueError("private words")


@app.get("/link")
def link(request: Request):
    url = request.url_for("cookies")
    return PlainTextResponse(url.netloc + url.path)


@app.get("/stream")
def stream(request: Request):
    async def events():
        yield "data: first\n\n"
        await wait(request)
        yield "data: second\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


@app.get("/wait")
async def through(request: Request):
    await wait(request)
    return PlainTextResponse("through")


@app.get("/waiting")
async def count(request: Request):
    return len(request.state.waiting)


@app.post("/open")
async def release(request: Request):
    while request.state.waiting:
        request.state.waiting.pop().set()
