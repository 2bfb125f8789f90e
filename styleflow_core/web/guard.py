"""Answer only the editor's own page, and only requests of a bounded size."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
MOST_UPLOAD_BYTES = 256 << 20
MOST_JSON_BYTES = 1 << 20
UPLOADS = "/uploads/"

RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def problem(status: int, words: str) -> Response:
    return JSONResponse({"error": words}, status)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        refusal = _refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)


def _refusal(path: str, headers: Headers) -> Response | None:
    host = headers.get("host", "")
    if host.partition(":")[0] not in LOOPBACK_NAMES:  # another site can point its own name at this machine
        return problem(403, f"The editor answers only at {' or '.join(LOOPBACK_NAMES)}.")
    # A browser leaves Origin out of some requests. A link to the page itself is harmless.
    embedded = path != "/" and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if embedded or headers.get("origin") not in (None, f"http://{host}"):
        return problem(403, "The editor answers only its own page.")
    if "transfer-encoding" in headers:  # without it, the server reads no more than the declared length
        return problem(411, "The request does not state its length. Send a Content-Length.")
    limit = MOST_UPLOAD_BYTES if path.startswith(UPLOADS) else MOST_JSON_BYTES
    if int(headers.get("content-length", 0)) > limit:
        return problem(413, f"That is more than {limit >> 20} MB. Send something smaller.")
    return None
