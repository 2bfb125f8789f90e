import csv
import json
import logging
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from urllib.parse import parse_qs, urlsplit

import pytest
import torch
from PIL import Image
from styleflow_faces.azure import AzureFace, read_saved_replies, write_labels

from styleflow_core.errors import StyleFlowError

KEY = "made-up-" + "0123456789abcdef"
FACE = {
    "glasses": "ReadingGlasses",
    "headPose": {"pitch": -3.5, "roll": 1.0, "yaw": 12.0},
    "age": 31.0,
    "smile": 0.75,
    "facialHair": {"moustache": 0.1, "beard": 0.5, "sideburns": 0.1},
    "hair": {"bald": 0.25, "invisible": False, "hairColor": []},
}
OPEN = {"glasses": 1, "sunglasses": 0, "yaw": 12, "pitch": -3.5}
LIMITED = {"baldness": 0.25, "beard": 0.5, "age": 31, "smile": 0.75}
GREY = torch.zeros(1, 3, 8, 8)


def refusal(status, code, message="No.", **headers):
    return status, {"error": {"code": code, "message": message}}, headers


class FaceService(BaseHTTPRequestHandler):
    """Sees a face in every picture that is not black. Answers from `server.script` come first."""

    def do_POST(self):
        picture = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(self.headers["client-request-id"])
        status, body, headers = self.server.script.pop(0) if self.server.script else self.detect(picture)
        if status is None:
            return  # hang up
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def detect(self, picture):
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        fields = set(query["returnFaceAttributes"][0].split(","))
        allowed = set(FACE) if self.server.approved else {"glasses", "headPose"}
        if url.path != "/face/v1.0/detect" or self.headers["Ocp-Apim-Subscription-Key"] != KEY:
            return refusal(401, "401")
        if query.get("returnFaceId") != ["false"] or fields - allowed:
            return (
                403,
                {"error": {"code": "InvalidRequest", "innererror": {"code": "UnsupportedFeature"}}},
                {},
            )
        if self.headers["Content-Type"] != "application/octet-stream" or not 1024 <= len(picture) <= 6e6:
            return refusal(400, "InvalidImageSize")
        if Image.open(BytesIO(picture)).getbbox() is None:
            return 200, [], {}
        return 200, [{"faceAttributes": {name: FACE[name] for name in fields}}, {"faceAttributes": {}}], {}

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), FaceService) as server:
        server.script, server.calls, server.approved, server.sleeps = [], [], False, []
        monkeypatch.setenv("AZURE_FACE_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("AZURE_FACE_KEY", KEY + "\n")
        monkeypatch.setattr(time, "sleep", lambda seconds: seconds and server.sleeps.append(seconds))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def first(readings):
    return {name: values[0].item() for name, values in readings.items()}


def test_an_ordinary_account_gets_the_open_attributes_at_the_free_rate(service):
    readings = AzureFace()(torch.cat([GREY, GREY - 1]))
    assert first(readings) == OPEN and all(values[1].isnan() for values in readings.values())
    assert service.sleeps == [pytest.approx(3, abs=1)] and len(set(service.calls)) == 2


def test_limited_attributes_need_approval(service):
    with pytest.raises(StyleFlowError, match=r"403 \(UnsupportedFeature\).*approved"):
        AzureFace(limited=True)(GREY)
    service.approved = True
    assert first(AzureFace(limited=True)(GREY)) == OPEN | LIMITED and len(service.calls) == 2


def test_a_large_noisy_picture_fits_the_size_limit(service):
    noise = torch.randn(1, 3, 2400, 2400, generator=torch.Generator().manual_seed(0))
    assert first(AzureFace()(noise)) == OPEN


def test_a_busy_service_is_given_time(service):
    service.script = [
        refusal(429, "429", Retry_After="40"),
        refusal(503, ""),
        (None, None, {}),
        refusal(409, ""),
    ]
    assert first(AzureFace(calls_per_minute=float("inf"))(GREY)) == OPEN
    assert [int(seconds) for seconds in service.sleeps] == [40, 2, 4, 8]


@pytest.mark.parametrize(
    ("answer", "calls", "cause"),
    [
        ((429, {"error": {"statusCode": 429, "message": "Slow\ndown"}}, {}), 7, "Slow down"),
        (refusal(429, "429", Retry_After="86400"), 1, "calls_per_minute"),
        (refusal(400, "InvalidImage"), 1, "InvalidImage"),
        (refusal(401, "401", f"The key {KEY} is wrong"), 1, "AZURE_FACE_KEY"),
        ((307, "", {"Location": "/elsewhere"}), 1, "307"),
        ((200, "Welcome", {}), 1, "not a Face API reply"),
        ((None, None, {}), 7, "Cannot reach"),
    ],
)
def test_a_failure_is_one_line_without_the_key(service, caplog, answer, calls, cause):
    caplog.set_level(logging.DEBUG)
    service.script, azure = [answer] * 10, AzureFace()
    with pytest.raises(StyleFlowError, match=cause) as error:
        azure(GREY)
    assert len(service.calls) == calls and "\n" not in str(error.value)
    assert caplog.text and KEY not in caplog.text + repr(vars(azure)) + "".join(
        traceback.format_exception(error.value)
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [("ENDPOINT", "http://example.invalid"), ("ENDPOINT", KEY), ("ENDPOINT", ""), ("KEY", f"{KEY}\n{KEY}")],
)
def test_bad_settings_are_refused_before_any_call(service, monkeypatch, name, value):
    monkeypatch.setenv(f"AZURE_FACE_{name}", value)
    with pytest.raises(StyleFlowError, match=f"AZURE_FACE_{name}") as error:
        AzureFace()
    assert KEY not in str(error.value)


def test_saved_replies_become_labels(tmp_path):
    hatted = {"gender": "Female", "glasses": "sunglasses", "hair": {"bald": 0.0, "invisible": True}}
    replies = {
        "a.1": [{"faceAttributes": FACE | {"gender": "male"}}],
        "é.jpg": {"faceAttributes": hatted},
        "c": [],
    }
    for name, reply in replies.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(reply), encoding="utf-16")
    for name in ("a.1.PNG", "é.jpg", "c.jpg", "unlabelled.jpg"):
        (tmp_path / name).touch()
    assert read_saved_replies(tmp_path) == {
        "a.1": OPEN | LIMITED | {"gender": 1},
        "é": {"gender": 0, "glasses": 1, "sunglasses": 1},
        "c": {},
    }
    assert write_labels(tmp_path, tmp_path / "labels.csv") == 2
    rows = csv.DictReader((tmp_path / "labels.csv").read_text(encoding="utf-8").splitlines())
    assert [(row["file"], row["age"]) for row in rows] == [("a.1.PNG", "31.0"), ("é.jpg", "")]
    with pytest.raises(StyleFlowError, match="overwrite=True"):
        write_labels(tmp_path, tmp_path / "labels.csv")


@pytest.mark.parametrize("content", ["{", '{"error": {}}', '[{"faceAttributes": {"age": "old"}}]', "[3]"])
def test_a_bad_saved_reply_is_named(tmp_path, content):
    with pytest.raises(StyleFlowError, match=r"no \.json files"):
        read_saved_replies(tmp_path)
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(StyleFlowError, match=r"bad\.json"):
        read_saved_replies(tmp_path)
