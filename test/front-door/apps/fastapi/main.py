import hashlib

from fastapi import FastAPI, Request, WebSocket, WebSocketDisconnect
from fastapi.middleware.cors import CORSMiddleware

app = FastAPI()
app.add_middleware(CORSMiddleware, allow_origins=["https://page.example"], allow_methods=["PUT"])


@app.websocket("/rooms/{room}")
async def chat(websocket: WebSocket, room: str, name: str = "nobody"):
    if name == "banned":
        await websocket.close()
        return
    await websocket.accept()
    await websocket.send_json({"room": room, "name": name, "url": str(websocket.url)})
    try:
        while (text := await websocket.receive_text()) != "/leave":
            await websocket.send_text(f"{name} said {text}")
        await websocket.close(4001, "as you wish")
    except WebSocketDisconnect:
        pass


@app.put("/digest")
async def digest(request: Request):
    sha256 = hashlib.sha256()
    async for chunk in request.stream():
        sha256.update(chunk)
    return sha256.hexdigest()
