import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
    """Runs once for each instance, before its first call. A database pool would be opened here."""
    yield {"rates": json.loads(Path("rates.json").read_text())}


app = FastAPI(title="Rates", lifespan=lifespan)


class Money(BaseModel):
    amount: float
    currency: str


def rate_of(currency: str, request: Request) -> float:
    if currency not in request.state.rates:
        raise HTTPException(404, f"There is no rate for {currency}.")
    return float(request.state.rates[currency])


@app.post("/convert/{currency}")
async def convert(currency: str, money: Money, request: Request) -> Money:
    amount = money.amount / rate_of(money.currency, request) * rate_of(currency, request)
    return Money(amount=round(amount, 2), currency=currency)
