"""Opening files, photos of several subjects, and keeping work, in a headless browser."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import group_photos
import numpy as np
import pytest
from editor_page import pixel
from PIL import Image
from playwright.sync_api import expect

import styleflow_core as styleflow
from styleflow_core.domain.manifest import MANIFEST, Manifest
from styleflow_core.domain.sources import Download


@pytest.fixture
def pair(toy, monkeypatch, tmp_path):
    group_photos.install(monkeypatch)
    return group_photos.pair_photo(toy, tmp_path / "pair.png")


def test_two_subjects_share_one_history_export_and_saved_work(visit, serve, pair, photo, tmp_path):
    editor = visit(serve("toy"))
    editor.open_file(pair)
    editor.shows("pair.png")
    editor.type("level", 1.5)
    editor.shows("pair.png", "0:level=1.5")
    editor.page.mouse.click(*editor.place(162 / 210, 0.5))
    expect(editor.button("subject 1")).to_have_attribute("aria-pressed", "true")
    editor.type("level", -1.5)
    editor.shows("pair.png", "0:level=1.5", "1:level=-1.5")
    both = (
        styleflow.load("toy", device="cpu")
        .from_photo(pair, quality="fast")
        .edit("0:level=1.5", "1:level=-1.5")
    )
    assert editor.number("level") == pytest.approx(both.subject(1).attributes["level"], abs=0.051)
    editor.button("subject 0").click()
    expect(editor.page.locator("#attributes-title")).to_contain_text("of subject 0")
    assert editor.number("level") == pytest.approx(both.attributes["level"], abs=0.051)

    work = editor.download("Save work", tmp_path)
    editor.button("Open").click()
    editor.open_file(photo)  # which has no subject 1
    editor.shows(photo.name)
    expect(editor.page.locator("#marks button")).to_have_count(0)
    editor.button("Open").click()
    editor.open_file(work)
    editor.shows("pair.png", "0:level=1.5", "1:level=-1.5")
    editor.button("Export").click()
    assert np.array_equal(Image.open(editor.download("Download picture", tmp_path)), both.image())


def stored_files(page):
    count = """() => new Promise((done) => (indexedDB.open("styleflow").onsuccess = ({ target: { result } }) => {
        result.transaction("start files").objectStore("start files").count().onsuccess = (e) => done(e.target.result);
    }))"""
    return page.evaluate(count)


def test_work_on_a_photo_outlives_the_server_and_is_not_closed_unwarned(visit, serve, toy, photo, tmp_path):
    client = serve("toy")
    editor = visit(client)
    page = editor.page

    def warns():
        return page.evaluate("!dispatchEvent(new Event('beforeunload', { cancelable: true }))")

    editor.open_file(photo)
    editor.shows(photo.name)
    assert not warns()
    editor.type("level", 1.5)
    editor.shows(photo.name, "level=1.5")
    client.stop()
    editor.button("Save work").click()
    expect(page.get_by_role("alert")).to_contain_text(f"styleflow ui --port {client.base_url.port}")
    assert warns()

    client = serve("toy", port=client.base_url.port)
    editor.download("Save work", tmp_path)
    expect(page.locator("#save-work")).not_to_have_class("unsaved")
    assert not warns()
    client.stop()
    client = serve("toy", port=client.base_url.port)
    page.reload()
    editor.shows(photo.name, "level=1.5")
    editor.button("Whole photo").click()
    assert editor.colour(0.5, 0.08) == pixel(
        toy.from_photo(photo, quality="fast").edit(level=1.5).image(), 100, 7
    )

    other = visit(client)
    other.open_seed(1)
    assert stored_files(other.page) == 1
    page.close()
    other.page.reload()
    other.shows("seed 1")
    assert stored_files(other.page) == 0


def test_uploads_that_are_gone_for_good_are_named_once(visit, client, serve, toy, tmp_path):
    editor = visit(client)
    for name in ("a.npz", "b.npz"):
        toy.from_seed(1).save_latent(tmp_path / name)
        editor.open_file(tmp_path / name)
        editor.shows(name)
        editor.button("Open").click()
    expect(editor.page.locator("#gallery img[src]")).to_have_count(12)
    client.stop()
    serve("toy", port=client.base_url.port)
    editor.page.evaluate(
        "new Promise((done) => (indexedDB.deleteDatabase('styleflow').onsuccess = () => done()))"
    )
    editor.page.reload()
    expect(editor.page.locator("#notice-words")).to_have_text("The editor no longer has b.npz, a.npz.")
    editor.page.reload()
    expect(editor.button("seed 1")).to_be_visible()
    expect(editor.page.get_by_role("alert")).to_be_hidden()


def changed_model(source, folder, **entries):
    shutil.copytree(source, folder)
    Manifest.read(folder / MANIFEST).model_copy(update=entries).write(folder / MANIFEST)
    return folder


def test_each_file_goes_to_its_own_domain(visit, serve, pair, toy_folder, monkeypatch, tmp_path):
    for name, framer in (("any", None), ("boats", lambda photo: [])):
        model = changed_model(toy_folder, tmp_path / name, domain=name)
        group_photos.install(monkeypatch, name, framer, subject="boat", models={"bands": model})
    styleflow.load("boats", device="cpu").from_seed(1).save_latent(tmp_path / "boat.npz")
    editor = visit(serve("any", "boats", "toy"))
    page = editor.page
    expect(page.locator("#domains strong")).to_have_text(["any", "boats", "toy"])
    for part in (page.locator(".drop"), page.locator(".card").last):
        expect(part).to_be_in_viewport(ratio=0.99)

    def opens_in(domain, path, title):
        editor.open_file(path)
        expect(page.locator("#model")).to_contain_text(f"{domain},")
        editor.shows(title)

    opens_in("toy", pair, "pair.png")
    work = editor.download("Save work", tmp_path)
    for expected in (("boats", tmp_path / "boat.npz", "boat.npz"), ("toy", work, "pair.png")):
        editor.button("Open").click()
        opens_in(*expected)
    editor.button("Open").click()
    page.get_by_text("File options").click()
    page.locator("#only-domain").select_option("boats")
    editor.open_file(pair)
    expect(page.get_by_role("alert")).to_contain_text("No boat was found")
    page.locator("#only-domain").select_option("any")
    opens_in("any", pair, "pair.png")


def test_a_first_download_can_fail_and_be_tried_again(visit, serve, toy_folder, monkeypatch, tmp_path):
    monkeypatch.setenv("STYLEFLOW_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (published := tmp_path / "published").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=published)
    ) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        name = "flow.safetensors"
        flow = Download(url=f"http://127.0.0.1:{host.server_port}/{name}", filename=name, licence="none")
        model = changed_model(toy_folder, tmp_path / "model", flow=flow)
        group_photos.install(monkeypatch, models={"bands": model})
        editor = visit(serve("toy"))
        card, status = editor.page.locator(".card"), editor.page.locator("#gallery-status")
        expect(card).to_contain_text("Downloads weights on first use")
        expect(status).to_contain_text("the server answered 404")
        (model / name).rename(published / name)
        card.click()
        editor.open_seed(2)
        editor.type("level", 1)
        editor.shows("seed 2", "level=1")
        host.shutdown()
    editor.page.reload()
    editor.button("Open").click()
    expect(card).to_have_text("toy")
