import hashlib
import os
import subprocess
import sys
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from styleflow_core.checkpoints.generators import save_generator
from styleflow_core.domain.fetching import cache_folder, fetch, is_cached, parse_source
from styleflow_core.domain.sources import Download, HubFile, LocalFile, Wheel
from styleflow_core.errors import StyleFlowError, StyleFlowWarning
from styleflow_core.models.generators import open_generator
from styleflow_core.networks.generators.stylegan2 import StyleGAN2, StyleGAN2Settings

CONTENT = b"hello world\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
GIT_BLOB = "3b18e512dba79e4c8300dd08aeb37f8e728b8dad"  # from `git hash-object`


class Publisher(BaseHTTPRequestHandler):
    def do_HEAD(self):
        body = b"<!DOCTYPE html>Quota exceeded" if self.path == "/page" else CONTENT
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(body) + (5 if self.path == "/cut" else 0)))
        self.send_header("ETag", f'"{GIT_BLOB}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        self.server.requests.append(self.path)
        time.sleep(1 if self.path == "/slow" else 0)
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLEFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache"


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def published(server, route="/file", **checksum):
    return Download(url=server.url + route, filename="weights.bin", licence="Research only", **checksum)


def start_fetching(source, then="", **environment):
    program = (
        "import sys; from styleflow_core.domain.fetching import fetch; "
        f"from styleflow_core.domain.sources import *; print(fetch({source!r})); {then}"
    )
    return subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )


@pytest.mark.parametrize("checksum", [{"sha256": SHA256}, {"git_blob": GIT_BLOB}, {}])
def test_downloads_once_and_shows_the_licence(server, cache, capsys, checksum):
    source = published(server, **checksum)
    assert not is_cached(source)
    path = fetch(source)
    assert path.read_bytes() == CONTENT and path.is_relative_to(cache) and cache_folder() == cache
    assert is_cached(source) and fetch(source) == path and server.requests == ["/file"]
    printed = capsys.readouterr()
    assert printed.err.count("Research only") == 1 and not printed.out


def test_a_warm_cache_hashes_nothing_and_imports_nothing_slow(server):
    source = published(server, sha256=SHA256)
    path = fetch(source)
    path.write_bytes(CONTENT.upper())  # a second check would fail
    os.utime(path, (0, 0))  # but the date gives no reason for one
    slow = "{'torch', 'pooch', 'huggingface_hub', 'filelock'}"
    process = start_fetching(source, then=f"print(sorted({slow} & set(sys.modules)))")
    assert process.communicate()[0].splitlines()[-1] == "[]"


@pytest.mark.parametrize(
    ("route", "checksum", "cause"),
    [
        ("/missing", {}, "404"),
        ("/cut", {}, "IncompleteRead"),
        ("/page", {}, "web page"),
        ("/file", {"sha256": "0" * 64}, "checksum"),
        ("/file", {"git_blob": "0" * 40}, "checksum"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(server, cache, route, checksum, cause):
    source = published(server, route, **checksum)
    with pytest.raises(StyleFlowError, match=cause) as error:
        fetch(source)
    assert "\n" not in str(error.value) and not is_cached(source)
    assert {path.name for path in cache.glob("downloads/*/*")} <= {".lock"}


def test_a_file_put_where_the_error_says_is_checked_and_used(server):
    source = published(server, "/missing", sha256=SHA256)
    with pytest.raises(StyleFlowError) as error:
        fetch(source)
    place = Path(str(error.value).split("save it as ")[1].removesuffix("."))
    place.write_bytes(b"something else")
    with pytest.raises(StyleFlowError, match="Delete it"):
        fetch(source)
    place.write_bytes(CONTENT)
    assert fetch(source) == place and len(server.requests) == 1


@pytest.mark.parametrize(
    ("damage", "checksum"),
    [(CONTENT[:5], {}), (CONTENT[:5], {"sha256": SHA256}), (CONTENT.upper(), {"sha256": SHA256})],
)
def test_a_damaged_file_is_fetched_again(server, damage, checksum):
    source = published(server, **checksum)
    path = fetch(source)
    path.write_bytes(damage)
    os.utime(path, (time.time() + 1,) * 2)
    with pytest.warns(StyleFlowWarning, match="damaged"):
        assert fetch(source).read_bytes() == CONTENT


def test_a_server_that_is_gone_is_named_as_the_cause(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(StyleFlowError, match="ConnectionRefusedError"):
        fetch(published(server))


def test_a_damaged_conversion_is_made_again(server, tmp_path, monkeypatch):
    save_generator(
        StyleGAN2(StyleGAN2Settings(channels=(8, 8), z_dim=8, w_dim=8)), tmp_path / "a.safetensors"
    )
    monkeypatch.setitem(globals(), "CONTENT", (tmp_path / "a.safetensors").read_bytes())
    first = open_generator(published(server))
    (converted,) = cache_folder().rglob("*.converted.safetensors")
    converted.write_bytes(converted.read_bytes()[:100])
    assert open_generator(published(server)).constant.equal(first.constant)


def test_two_processes_share_one_download(server):
    processes = [start_fetching(published(server, "/slow", sha256=SHA256)) for _ in range(2)]
    assert [Path(p.communicate()[0].strip()).read_bytes() for p in processes] == [CONTENT] * 2
    assert server.requests == ["/slow"]


def test_a_hub_file_lives_in_our_cache(server, cache, tmp_path):
    source = HubFile(repository="owner/name", filename="folder/net.bin", sha256=SHA256)
    settings = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "0", "HF_HUB_ETAG_TIMEOUT": "10"}
    process = start_fetching(source, HF_ENDPOINT=server.url, **settings)
    path = Path(process.communicate()[0].strip())
    assert path.is_relative_to(cache) and path.read_bytes() == CONTENT and fetch(source) == path
    assert "/owner/name/resolve/main/folder/net.bin" in server.requests


def test_a_wheel_comes_without_its_dependencies(tmp_path, monkeypatch):
    wheel = tmp_path / "toy-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        metadata = "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\nRequires-Dist: absent\n"
        archive.writestr("toy-1.0.dist-info/METADATA", metadata)
        archive.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    sha256 = hashlib.sha256(wheel.read_bytes()).hexdigest()
    source = Wheel(requirement="toy==1.0", filename=wheel.name, licence="MIT", sha256=sha256)
    assert fetch(source).read_bytes() == wheel.read_bytes()
    with pytest.raises(StyleFlowError, match=r"pip could not.*No matching distribution"):
        fetch(Wheel(requirement="toy==2.0", filename="toy-2.whl", licence="MIT", sha256=SHA256))


def test_a_cache_that_cannot_be_made_names_the_setting(server, cache):
    cache.write_text("a file in the way")
    with pytest.raises(StyleFlowError, match="STYLEFLOW_CACHE"):
        fetch(published(server))


def test_what_users_type(tmp_path):
    assert parse_source("hf://a/b/c/d.pt") == HubFile(repository="a/b", filename="c/d.pt")
    assert parse_source("~/net.pkl") == LocalFile(path=Path.home() / "net.pkl")
    assert fetch(parse_source(str(tmp_path))) == tmp_path
    with pytest.raises(StyleFlowError, match="hf://owner/repository/file"):
        parse_source("hf://a/b")
    with pytest.raises(StyleFlowError, match="does not exist"):
        fetch(parse_source(str(tmp_path / "absent")))
