"""Calls to Azure Face's `detect`: paced, retried while the service is busy, and silent about the key."""

import time
import uuid
from collections.abc import Sequence

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from styleflow_core.plugin import StyleFlowError

_KEY_HEADER = "Ocp-Apim-Subscription-Key"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ATTEMPTS, _LONGEST_WAIT = 7, 120  # the back-off adds up to over a minute, which is the free tier's window
_TRY_AGAIN = (409, 429, 500, 502, 503, 504)
_REMEDIES = {
    400: "Check the picture and the attributes asked for",
    401: "Check AZURE_FACE_KEY and AZURE_FACE_ENDPOINT",
    403: "Check your quota, and that Microsoft has approved any limited attributes",
    429: "Lower calls_per_minute, or try again later",
}
_back_off = wait_exponential_jitter(max=_LONGEST_WAIT)


class FaceClient:
    def __init__(self, endpoint: str, key: str, calls_per_minute: float) -> None:
        if not (key.isascii() and key.isprintable()):  # or the HTTP library would quote it in its complaint
            raise StyleFlowError("AZURE_FACE_KEY holds characters that no key has. Copy it again.")
        if not calls_per_minute > 0:
            raise StyleFlowError("calls_per_minute must be above 0. The free tier allows 20.")
        self._url, self._key = _detect_url(endpoint), key
        self._interval, self._next_call = 60 / calls_per_minute, 0.0

    def detect(self, pictures: Sequence[bytes], fields: Sequence[str]) -> list[bytes]:
        """The reply to each encoded picture."""
        retrying = Retrying(
            retry=retry_if_exception(_is_passing),
            wait=_wait,
            stop=stop_after_attempt(_ATTEMPTS),
            reraise=True,
        )
        query = {
            "returnFaceId": "false",
            "detectionModel": "detection_01",
            "returnFaceAttributes": ",".join(fields),
        }
        headers = {_KEY_HEADER: self._key, "Content-Type": "application/octet-stream"}
        # A redirect, or a proxy on a plain connection, would be handed the key.
        secure = self._url.scheme == "https"
        with httpx.Client(
            params=query, headers=headers, timeout=30, follow_redirects=False, trust_env=secure
        ) as http:
            try:
                return [retrying(self._post, http, picture) for picture in pictures]
            except httpx.HTTPStatusError as error:
                message = self._refusal(error.response)
            except httpx.HTTPError as error:
                message = (
                    f"Cannot reach {self._url.host} ({type(error).__name__}). Check AZURE_FACE_ENDPOINT."
                )
        raise StyleFlowError(message)  # out here, so that it carries no request with the key in it

    def _post(self, http: httpx.Client, picture: bytes) -> bytes:
        time.sleep(max(self._next_call - time.monotonic(), 0))
        self._next_call = time.monotonic() + self._interval
        response = http.post(self._url, content=picture, headers={"client-request-id": str(uuid.uuid4())})
        return response.raise_for_status().content

    def _refusal(self, response: httpx.Response) -> str:
        try:
            error = response.json()["error"]
            error = error.get("innererror") or error
            said = f"{error.get('code', '')} {error.get('message', '')}"
        except (AttributeError, KeyError, TypeError, ValueError):
            said = response.reason_phrase
        said = " ".join(said.replace(self._key, "<key>").split())[:200]
        status = response.status_code
        remedy = _REMEDIES.get(
            status, "Try again later" if status in _TRY_AGAIN else "Check AZURE_FACE_ENDPOINT"
        )
        return f"Azure Face answered {status} ({said}). {remedy}."


def _detect_url(endpoint: str) -> httpx.URL:
    # The endpoint is not quoted in the error: people swap it with the key.
    mistake = StyleFlowError("AZURE_FACE_ENDPOINT must be like https://NAME.cognitiveservices.azure.com.")
    try:
        url = httpx.URL(endpoint.rstrip("/").removesuffix("/face/v1.0") + "/face/v1.0/detect")
    except httpx.InvalidURL:
        raise mistake from None
    if not ((url.scheme == "https" and url.host) or (url.scheme == "http" and url.host in _LOOPBACK)):
        raise mistake
    return url


def _is_passing(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in _TRY_AGAIN and _asked_wait(error) <= _LONGEST_WAIT
    return isinstance(error, httpx.ReadError | httpx.ReadTimeout | httpx.RemoteProtocolError)


def _asked_wait(error: BaseException | None) -> int:
    seconds = (
        error.response.headers.get("Retry-After", "") if isinstance(error, httpx.HTTPStatusError) else ""
    )
    return int(seconds) if seconds.isdecimal() else 0


def _wait(state: RetryCallState) -> float:
    return max(_back_off(state), _asked_wait(state.outcome.exception() if state.outcome else None))
