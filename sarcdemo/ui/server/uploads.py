"""Receives pictures and holds them in memory. Gradio's own route would write them to disk, with their GPS tags."""

import secrets
import threading
from html import escape

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sarcdemo.core import Picture
from sarcdemo.data.pictures.loading import MAX_BYTES, MAX_PIXELS, data_url, load_picture
from sarcdemo.errors import InputError, SarcdemoError, one_line
from sarcdemo.settings import settings
from sarcdemo.ui.server.access import SIGN_IN_FIRST
from sarcdemo.ui.server.recent import Recent

PREVIEW_SIDE = 720
VISITOR_PIXELS = 52_000_000  # enough for a phone's "50 megapixel" photo

_pictures: Recent[Picture] = Recent(max_bytes=200_000_000)
_decoding = threading.Lock()  # a file of a few kilobytes can decode to hundreds of megabytes


def find(token: str) -> Picture:
    if (picture := _pictures.get(token)) is None:
        raise InputError("The server no longer holds this picture. Choose it again.")
    return picture


async def _receive(request: Request) -> Response:
    visitor = request.state.visitor
    try:
        sharing = settings().sharing
        if sharing.require_sign_in and not (visitor.is_owner or visitor.signed_in):
            raise InputError(SIGN_IN_FIRST)
        visitor.count("pictures", sharing.comparisons_per_minute)
        data = bytearray()
        async for chunk in request.stream():
            data += chunk
            if len(data) > MAX_BYTES:
                break
        limit = MAX_PIXELS if visitor.is_owner else VISITOR_PIXELS
        return JSONResponse(await run_in_threadpool(_keep, bytes(data), limit))
    except SarcdemoError as error:
        return JSONResponse({"error": escape(visitor.fit_to_see(one_line(error)), quote=False)}, 400)


def _keep(data: bytes, max_pixels: int) -> dict[str, str]:
    with _decoding:
        picture = load_picture(data, max_pixels=max_pixels)
        preview = data_url(picture, PREVIEW_SIDE)
    token = secrets.token_urlsafe(16)
    _pictures.put(token, picture, len(picture.data))
    return {"token": token, "preview": preview}


ROUTE = Route("/picture", _receive, methods=["POST"])
