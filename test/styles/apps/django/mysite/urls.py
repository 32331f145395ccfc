import gzip
import json
from hashlib import sha256
from threading import Event

from django.http import HttpResponse, HttpResponseRedirect, JsonResponse, StreamingHttpResponse
from django.urls import path, reverse
from django.views.static import serve

waiting = []


def wait():
    waiting.append(event := Event())
    event.wait(60)
    return "through"


def echo(request, rest):
    seen = {
        "method": request.method,
        "rest": rest,
        "query": dict(request.GET.lists()),
        "tags": [tag.strip() for tag in request.headers.get("x-tag", "").split(",")],
        "cookies": request.COOKIES,
        "type": request.content_type,
        "body": sha256(request.body).hexdigest(),
    }
    return JsonResponse(seen)


def upload(request):
    file = request.FILES["file"]
    return JsonResponse(
        {"note": request.POST["note"], "name": file.name, "body": sha256(file.read()).hexdigest()}
    )


def cookies(_):
    response = HttpResponse("set")
    response.set_cookie("a", "1")
    response.set_cookie("b", "x y", httponly=True)
    return response


def events():
    yield "data: first\n\n"
    wait()
    yield "data: second\n\n"


def release(_):
    while waiting:
        waiting.pop().set()
    return HttpResponse()


urlpatterns = [
    path("echo/<path:rest>", echo, name="echo"),
    path("static/<path:path>", serve, {"document_root": "static"}),
    path("json", lambda request: JsonResponse({"parsed": json.loads(request.body)})),
    path("form", lambda request: JsonResponse(dict(request.POST.lists()))),
    path("upload", upload),
    path("cookies", cookies, name="cookies"),
    path(
        "gzip",
        lambda _: HttpResponse(gzip.compress(b"squeezed", mtime=0), headers={"content-encoding": "gzip"}),
    ),
    path("redirect", lambda _: HttpResponseRedirect(reverse("echo", args=["there"]), status=303)),
    path("empty", lambda _: HttpResponse(status=204)),
    path("healthz", lambda _: HttpResponse("unwell", status=503)),
    path("fail", lambda _: 1 / 0),
    path("link", lambda request: HttpResponse(request.get_host() + reverse("cookies"))),
    path("stream", lambda _: StreamingHttpResponse(events(), content_type="text/event-stream")),
    path("wait", lambda _: HttpResponse(wait())),
    path("waiting", lambda _: JsonResponse(len(waiting), safe=False)),
    path("open", release),
]
