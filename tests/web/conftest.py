import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest
from PIL import Image

from styleflow_core.web.server import EditorServer

QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture
def serve(toy):
    """Start a real server on a free port. Gives a client for it."""
    with ExitStack() as cleanup:

        def serve(*domains, **options):
            server = EditorServer(domains, {"device": "cpu", **options}, port=0)
            thread = threading.Thread(target=server.start)
            thread.start()
            cleanup.callback(thread.join)
            cleanup.callback(setattr, server, "should_exit", True)
            return cleanup.enter_context(httpx.Client(base_url=server.url, timeout=300, trust_env=False))

        yield serve


@pytest.fixture
def client(serve):
    return serve("toy")


@pytest.fixture
def photo(toy, tmp_path):
    """Wider than the generator's frame, under a name that needs quoting."""
    wide = Image.new("RGB", (200, 96), "gray")
    wide.paste(toy.from_seed(5).image().resize((128, 96)), (36, 0))
    wide.save(path := tmp_path / "-it's <b>$HOME; me.png")
    return path


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
