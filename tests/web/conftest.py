import os
import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest
from editor_page import PATIENCE_MS, Editor, FirefoxEditor
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from styleflow_core.web.server import EditorServer

QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
BROWSERS = {
    "chromium": ("chromium", {"args": QUIET_CHROMIUM}),
    "firefox-esr": ("firefox", {"channel": "moz-firefox"}),
}


@pytest.fixture
def serve(toy):
    """Start a real server, by default on a free port. Gives a client for it, whose `stop` ends the server."""
    with ExitStack() as cleanup:

        def serve(*domains, port=0, **options):
            server = EditorServer(domains, {"device": "cpu", **options}, port)
            thread = threading.Thread(target=server.start)
            thread.start()
            client = cleanup.enter_context(httpx.Client(base_url=server.url, timeout=300, trust_env=False))
            client.stop = lambda: (setattr(server, "should_exit", True), thread.join())
            cleanup.callback(client.stop)
            return client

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
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    name = os.environ.get("STYLEFLOW_TEST_BROWSER", "chromium")
    if not (program := shutil.which(name)):
        pytest.skip(f"{name} is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    engine, options = BROWSERS[name]
    with sync_playwright() as playwright:
        yield playwright[engine].launch(executable_path=program, downloads_path=downloads, **options)


@pytest.fixture
def visit(browser, downloads):
    """Open a tab. A script error, or a request to anywhere else, fails the test."""
    context, faults = browser.new_context(viewport={"width": 1100, "height": 760}), []
    context.set_default_timeout(PATIENCE_MS)

    def visit(client, path="/"):
        page, home = context.new_page(), str(client.base_url)
        in_firefox = browser.browser_type.name == "firefox"
        # Firefox also reports the plain errors that the page raises in order to show them.
        page.on("pageerror", lambda error: (in_firefox and error.name == "Error") or faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request", lambda sent: sent.url.startswith((home, "blob:", "data:")) or faults.append(sent.url)
        )
        page.goto(home + path)
        return FirefoxEditor(page, downloads) if in_firefox else Editor(page)

    yield visit
    context.close()
    assert not faults


@pytest.fixture
def editor(visit, client):
    editor = visit(client)
    editor.page.get_by_role("button", name="seed 3", exact=True).click()
    editor.shows("seed 3")
    return editor
