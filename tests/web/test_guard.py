import io

import numpy as np
import pytest

from styleflow_core.web import guard

SEED = {"origin": {"kind": "seed", "seed": 1}}


def test_only_the_editors_own_page_is_answered(client):
    def status(path="/domains", **headers):
        return client.get(path, headers={k.replace("_", "-"): v for k, v in headers.items()}).status_code

    port = client.base_url.port
    assert client.base_url.host == "127.0.0.1"
    assert status(origin=f"http://127.0.0.1:{port}", sec_fetch_site="same-origin") == 200
    assert status(host=f"localhost:{port}", origin=f"http://localhost:{port}") == 200
    assert status("/", sec_fetch_site="cross-site") == 200
    assert status("/", host=f"localhost.invalid:{port}") == 403
    assert status(sec_fetch_site="same-site") == 403
    for origin in ("http://other.invalid", f"http://127.0.0.1:{port + 1}", "null"):
        assert status(origin=origin) == 403
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]


def test_the_size_of_a_request_is_limited(client, photo, monkeypatch):
    content = photo.read_bytes()
    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", len(content))
    monkeypatch.setattr(guard, "MOST_JSON_BYTES", 10)
    address = "/uploads/toy/attributes?name=a.png"
    assert client.post(address, content=content).status_code == 200
    assert client.post(address, content=content + b"\0").status_code == 413
    assert client.post(address, content=iter([content])).status_code == 411
    assert client.post("/domains/toy/describe", json=SEED).status_code == 413


def test_no_path_in_a_request_is_read(client, toy, toy_folder, photo, tmp_path):
    toy.from_seed(1).save_latent(tmp_path / "private.npz")
    origin = {"kind": "latent", "key": str(tmp_path / "private"), "name": "private.npz"}
    assert client.post("/domains/toy/describe", json={"origin": origin}).status_code == 422
    assert client.post("/domains/toy/describe", json=SEED | {"model": str(toy_folder)}).status_code == 422
    assert "not a picture" in client.post("/uploads/open", params={"name": str(photo)}).json()["error"]
    assert client.get("/%2e%2e/app.py").status_code == 404


def test_a_latent_file_is_not_unpacked_without_bound(client, toy, tmp_path):
    toy.from_seed(1).save_latent(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as arrays:
        np.savez_compressed(file := io.BytesIO(), **arrays, photo=np.zeros((5000, 5000, 3), np.uint8))
    reply = client.post("/uploads/open?name=a.npz", content=file.getvalue())
    assert reply.json()["error"].startswith("a.npz would unpack to")


@pytest.mark.parametrize(
    ("path", "request_content", "words"),
    [
        ("/domains/toy/describe", {"json": SEED | {"changes": ["level=99"]}}, "level cannot be '99'"),
        ("/domains/toy/preview", {"json": {"origin": {"kind": "seed", "seed": "x"}}}, "That seed cannot"),
        ("/domains/boats/describe", {"json": SEED}, "Unknown domain 'boats'"),
        ("/uploads/open?name=dir/cat.jpg", {"content": b"meow"}, "cat.jpg is not a picture"),
        ("/uploads/open?name=w.npy", {"content": b""}, "w.npy is empty"),
    ],
)
def test_mistakes_are_told_in_words(client, path, request_content, words):
    reply = client.post(path, **request_content)
    assert reply.is_client_error
    assert reply.json()["error"].startswith(words)
