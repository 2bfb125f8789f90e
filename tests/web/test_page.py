"""The page in a headless browser, from end to end."""

import re
import threading

import numpy as np
import pytest
from editor_page import pixel, top_band
from PIL import Image
from playwright.sync_api import expect

import styleflow_core as styleflow
from styleflow_core.domain.registry import installed
from styleflow_core.networks.backbones import build_backbone
from styleflow_core.projection import perceptual


def test_every_kind_of_control_edits_and_shows_what_is_measured(editor, toy):
    assert editor.number("level") == pytest.approx(toy.from_seed(3).attributes["level"], abs=0.051)
    editor.type("level", 1.5)
    editor.button("dark").click()
    editor.button("blue").click()
    editor.page.get_by_role("slider", name="heading").click(position={"x": 80, "y": 44})
    editor.page.get_by_role("slider", name="glow strength").fill("0.5")
    editor.button("warm").click()
    expect(editor.page.locator("#steps .caption")).to_have_count(6)
    changes = editor.page.locator("#steps .caption").all_text_contents()[1:]
    assert re.fullmatch(r"level=1.5 lit=dark hue=blue heading=(89|90|91) glow=warm:0.5", " ".join(changes))
    editor.shows("seed 3", *changes)
    expected = toy.from_seed(3).edit(*changes)
    assert editor.number("heading") == round(expected.attributes["heading"])
    assert editor.colour(0.5, 0.06) == top_band(expected)
    expect(editor.button("blue")).to_have_attribute("aria-pressed", "true")

    editor.button("Compare").click()
    editor.page.get_by_label("Before and after").fill("80")
    assert editor.colour(0.7, 0.06) == top_band(toy.from_seed(3))
    assert editor.colour(0.9, 0.06) == top_band(expected)


def test_a_drag_skips_to_the_newest_position_and_is_one_edit(editor, toy):
    page = editor.page
    page.evaluate("""() => {
        const send = fetch;
        window.dragged = [];
        window.fetch = async (address, options) => {
            if (options.body?.includes("dragged")) await (dragged.push(JSON.parse(options.body).dragged), window.slow);
            return send(address, options);
        };
    }""")
    slider = page.get_by_role("slider", name="level")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + 0.3 * box["width"], middle := box["y"] + box["height"] / 2)
    expect(page.locator("body")).to_have_js_property("ownerDocument.defaultView.dragged.length", 2)
    prepared = page.evaluate("dragged")
    nearest = [float(each["first"].removeprefix("level=")) - editor.number("level") for each in prepared]
    assert nearest == pytest.approx([-0.8, 0.8], abs=0.11)

    page.evaluate("void (window.slow = new Promise((answer) => (window.answer = answer)))")
    page.mouse.down()
    page.mouse.move(box["x"] + 0.58 * box["width"], middle, steps=20)
    page.evaluate("answer()")
    editor.settle()
    change = f"level={slider.input_value()}"
    _, (first, second, share) = [each.values() for each in page.evaluate("dragged.slice(2)")]
    ends = [float(knot.removeprefix("level=")) for knot in (first, second)]
    assert ends[0] + share * (ends[1] - ends[0]) == pytest.approx(float(slider.input_value()), abs=0.06)
    knots = [toy.from_seed(3).edit(knot, checks=1).render() for knot in (first, second)]
    assert editor.colour(0.5, 0.06) == pixel(Image.blend(*knots, share), 32, 3)
    expect(page.locator("#steps .caption")).to_have_count(1)
    page.mouse.up()
    editor.shows("seed 3", change)


def test_history_branches_and_outlives_a_reload_a_second_tab_and_saving(editor, visit, client, toy, tmp_path):
    editor.type("level", 1)
    editor.button("red").click()
    editor.page.keyboard.press("Control+z")
    editor.shows("seed 3", "level=1", "hue=red", current=1)
    editor.button("green").click()
    editor.shows("seed 3", "level=1", "hue=green")

    other = visit(client)
    other.open_seed(8)
    other.type("level", -1)
    other.shows("seed 8", "level=-1")

    editor.page.reload()
    editor.shows("seed 3", "level=1", "hue=green")
    assert editor.colour(0.5, 0.06) == top_band(toy.from_seed(3).edit(level=1, hue="green"))
    other.button("Open").click()
    other.open_file(editor.download("Save work", tmp_path))
    other.shows("seed 3", "level=1", "hue=green")
    other.button("Next branch").click()
    other.button("Undo").click()
    other.button("Redo").click()
    other.shows("seed 3", "level=1", "hue=red")
    other.button("Open").click()
    other.page.locator("#recent").get_by_role("button", name="seed 8", exact=True).click()
    other.shows("seed 8", "level=-1")


def test_transfer_and_samples(editor, toy, photo):
    page = editor.page
    editor.button("Transfer").click()
    expect(page.locator("#source-name")).to_have_text("seed 1")
    page.locator("#source-file").set_input_files(photo)
    expect(page.locator("#source-name")).to_have_text(photo.name)
    for name in ("level", "glow"):
        page.get_by_role("checkbox", name=name).check()
    editor.button("Transfer the ticked attributes").click()
    editor.shows("seed 3", re.compile(r"^level=\S+, glow transferred$"))
    expect(page.locator("#report span")).to_contain_text(
        ["level: was", "glow: asked as in the second picture"]
    )
    assert editor.number("level") == pytest.approx(toy.attributes(photo)["level"], abs=0.2)

    editor.button("Samples").click()
    editor.control("hue", "#samples").get_by_role("button", name="green").click()
    editor.control("lit", "#samples").get_by_role("button", name="dark").click()
    editor.button("Remove lit=dark").click()
    expect(page.locator("#sample-grid img[src]")).to_have_count(9)
    editor.button("sample 4").click()
    editor.shows("sample 4")
    assert editor.colour(0.5, 0.06) == top_band(next(toy.sample(hue="green", seed=4, tries=1)))


def test_the_keyboard_is_enough_in_a_narrow_window(visit, client):
    editor = visit(client)
    page = editor.page
    page.set_viewport_size({"width": 360, "height": 640})

    def tab_to(target):
        target.wait_for()
        for _ in range(40):
            if target.evaluate("node => node === document.activeElement"):
                return expect(target).to_be_in_viewport(ratio=0.9)
            page.keyboard.press("Tab")
        pytest.fail("the Tab key never got there")

    tab_to(editor.button("seed 1"))
    page.keyboard.press("Enter")
    editor.shows("seed 1")
    heading = (editor.number("heading") + 15) % 360
    tab_to(page.get_by_role("slider", name="heading"))
    page.keyboard.press("ArrowRight")
    editor.shows("seed 1", f"heading={heading:g}")
    expect(page.locator("#canvas")).to_be_in_viewport(ratio=0.99)
    tab_to(page.locator("#steps [aria-current]"))
    page.keyboard.press("ArrowLeft")
    editor.shows("seed 1", f"heading={heading:g}", current=0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_errors_and_names_are_shown_as_text(visit, client, monkeypatch):
    monkeypatch.setitem(installed().problems, "bad", "Plugin <i>bad</i> failed to load.")
    page = visit(client).page
    expect(page.get_by_role("alert")).to_contain_text("Plugin <i>bad</i> failed")
    dropped = "() => { const d = new DataTransfer(); d.items.add(new File(['?'], '<u>a.png')); return d }"
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(dropped)})
    expect(page.get_by_role("alert")).to_contain_text("<u>a.png is not a picture")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_projection_shows_its_progress_and_can_be_cancelled(visit, client, photo, monkeypatch):
    stopped = threading.Event()

    def endless(model, photo, *, progress, **settings):
        try:
            while not stopped.wait(0.01):
                progress(0.4)
        finally:
            stopped.set()

    monkeypatch.setattr(styleflow.Model, "from_photo", endless)
    editor = visit(client)
    editor.open_file(photo)
    expect(editor.page.locator("#progress")).to_have_js_property("value", 0.4)
    editor.button("Cancel").dblclick()  # which lies over the gallery
    expect(editor.page.get_by_role("alert")).to_have_text(f"Opening {photo.name} was cancelled.Dismiss")
    editor.open_seed(2)
    assert stopped.is_set()
    expect(editor.page.get_by_role("alert")).to_be_hidden()


def test_a_toy_photo_from_upload_to_export(visit, client, toy, photo, tmp_path):
    editor = visit(client)
    editor.open_file(photo)
    editor.shows(photo.name)
    editor.type("level", 1.5)
    editor.shows(photo.name, "level=1.5")
    expected = toy.from_photo(photo, quality="fast").edit(level=1.5)
    editor.button("Whole photo").click()
    assert editor.colour(0.05, 0.06) == pytest.approx((128, 128, 128), abs=2)
    assert editor.colour(0.5, 0.08) == pytest.approx(expected.image().getpixel((100, 7)), abs=4)

    editor.button("Export").click()
    expect(editor.page.locator("#shell")).to_contain_text("--quality fast --set level=1.5")
    assert np.array_equal(Image.open(editor.download("Download picture", tmp_path)), expected.image())
    assert np.array_equal(
        toy.from_latent(editor.download("Download latent", tmp_path)).latent, expected.latent
    )
    editor.page.locator("#sweep-name").select_option("hue")
    editor.page.locator("#sweep-frames").fill("3")
    editor.page.locator("#sweep-format").select_option("gif")
    assert Image.open(editor.download("Download sweep", tmp_path)).n_frames == 4  # there and back
    editor.page.get_by_label("Picture format").select_option("jpg")
    for code in ("#shell", "#python"):
        expect(editor.page.locator(code)).to_contain_text("me-edited.jpg")


@pytest.fixture
def real_perceptual(toy, monkeypatch):
    """The toy's stand-in does not suit the shipped encoders."""
    monkeypatch.setattr(perceptual, "build_backbone", build_backbone)


def test_a_face_from_upload_to_export(visit, serve, real_perceptual, tmp_path):
    pytest.importorskip("styleflow_faces")
    faces = styleflow.load("faces", device="cpu")
    original = Image.new("RGB", (700, 480), "gray")
    original.paste(faces.from_seed(1).image().resize((400, 400)), (40, 40))
    original.save(tmp_path / "portrait.png")
    editor = visit(serve("toy", "faces"))
    editor.open_file(tmp_path / "portrait.png")
    editor.shows("portrait.png")
    age = editor.number("age")
    editor.type("age", 70)
    editor.shows("portrait.png", "age=70")
    assert editor.number("age") > age + 5
    expect(editor.control("light").locator("img[src]")).to_have_count(7)
    editor.button("Export").click()
    changed = np.array(Image.open(editor.download("Download picture", tmp_path))) != np.array(original)
    assert changed[140:340, 140:340].mean() > 0.5
    assert not changed[:, 560:].any()


def test_a_car_from_upload_to_export(visit, serve, real_perceptual, tmp_path):
    pytest.importorskip("styleflow_cars")
    cars = styleflow.load("cars", device="cpu")
    original = Image.new("RGB", (700, 400), "gray")
    original.paste(cars.from_seed(3).image().resize((384, 256)), (40, 60))
    original.save(tmp_path / "drive.png")
    editor = visit(serve("cars"))
    editor.open_file(tmp_path / "drive.png")
    editor.shows("drive.png")
    editor.button("yellow").click()
    editor.shows("drive.png", "color=yellow")
    expect(editor.button("yellow")).to_have_attribute("aria-pressed", "true")
    editor.button("Export").click()
    exported = Image.open(editor.download("Download picture", tmp_path))
    assert cars.attributes(exported)["color"] == "yellow"
    assert np.array_equal(np.array(exported)[:, 480:], np.array(original)[:, 480:])
