"""The controls and the stage's tools, in a headless browser."""

import re

import group_photos
import numpy as np
import pytest
import torch
from editor_page import pixel, top_band
from PIL import Image
from playwright.sync_api import expect

import styleflow_core as styleflow
from styleflow_core.plugin import Effect


def test_keys_in_a_number_box(editor):
    box, measured = editor.control("level").get_by_role("spinbutton"), editor.number("level")
    editor.button("red").click()
    editor.shows("seed 3", "hue=red")
    box.fill("7")
    box.press("Control+z")  # takes back the typing, and no edit
    assert editor.number("level") == pytest.approx(measured, abs=0.11)
    box.press("ArrowLeft")
    box.press("ArrowUp")
    editor.shows("seed 3", "hue=red", f"level={measured + 0.8:.1f}".removesuffix(".0"))
    box.press("Control+z")
    editor.shows("seed 3", "hue=red", re.compile("level"), current=1)
    assert editor.number("level") == pytest.approx(measured, abs=0.11)
    expect(editor.control("heading").locator(".mark")).to_have_text(["0°", "90°", "180°", "270°"])


def test_a_preset_is_weakened_after_it_is_applied(editor, toy):
    editor.button("warm").click()
    editor.type("level", 1)
    editor.shows("seed 3", "glow=warm", "level=1")
    editor.type("glow", 0.3)
    editor.shows("seed 3", "glow=warm:0.3", "level=1")
    expect(editor.button("warm")).to_have_attribute("aria-pressed", "true")
    assert editor.colour(0.5, 0.75) == pixel(
        toy.from_seed(3).edit("glow=warm:0.3", "level=1").image(), 32, 36
    )


def test_transfer_takes_the_seed_that_was_just_typed(editor, toy):
    editor.button("Transfer").click()
    editor.page.get_by_role("checkbox", name="heading").check()
    editor.page.get_by_label("Source seed").fill("12")
    editor.button("Transfer the ticked attributes").click()
    editor.shows("seed 3", f"heading={toy.from_seed(12).attributes['heading']:.0f}")


def test_samples_take_the_middle_of_a_scale_and_name_what_they_miss(editor):
    page, level = editor.page, editor.control("level", "#samples")
    editor.button("Samples").click()
    level.get_by_role("slider").click()
    editor.button("Remove level=0").click()
    for typed in ("0", "10"):
        level.get_by_role("spinbutton").fill(typed)
        page.keyboard.press("Enter")
        expect(editor.button(f"Remove level={typed}")).to_be_visible()
    tile = page.locator("#sample-grid .tile").first
    expect(tile).to_contain_text("level=10 is not met")
    tile.click()
    editor.shows("sample 0")
    expect(page.locator("#report")).to_contain_text("level=10 is not met")


def test_the_second_click_on_a_tile_reaches_nothing_beneath(editor):
    page = editor.page
    slider = page.get_by_role("slider", name="level").bounding_box()
    editor.button("Open").click()
    tile = editor.button("seed 5")
    x, y = slider["x"] + 0.9 * slider["width"], slider["y"] + slider["height"] / 2
    over = "(tile, [x, y]) => Object.assign(tile.style, { position: 'fixed', left: `${x}px`, top: `${y}px` })"
    tile.evaluate(over, [x - 20, y - 20])
    # The page's clock stands still, so the two clicks are a double click however slow the machine is.
    page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { value: 0 }) && null")
    page.mouse.click(x, y)
    editor.shows("seed 5")
    measured = editor.number("level")
    page.mouse.click(x, y)
    editor.button("red").click()
    editor.shows("seed 5", "hue=red")
    assert editor.number("level") == pytest.approx(measured, abs=0.2)


def test_an_exact_colour_is_picked(visit, serve, toy, monkeypatch):
    band = torch.zeros(48, 64).index_fill(0, torch.arange(16, 24), 1)
    swatches = {"red": "#c03030", "green": "#30a040", "blue": "#3040c0"}
    hue = toy.domain.attribute("hue").model_copy(
        update={"swatches": swatches, "effect": Effect(paints=("band",))}
    )
    group_photos.install(
        monkeypatch,
        attributes=tuple(hue if each.name == "hue" else each for each in toy.domain.attributes),
        segmenter=lambda: lambda picture, subject: {"band": band, "rest": 1 - band},
        regions={"band": "subject", "rest": "subject"},
    )
    editor = visit(serve("toy"))
    editor.open_seed(3)
    editor.page.get_by_label("exact hue").fill("#8a2be2")
    editor.shows("seed 3", "hue=#8a2be2")
    expected = styleflow.load("toy", device="cpu").from_seed(3).edit(hue="#8a2be2")
    assert editor.colour(0.5, 20 / 48) == pixel(expected.image(), 32, 20)
    expect(editor.control("hue").locator("[aria-pressed=true]")).to_have_count(0)
    editor.button("green").click()
    expect(editor.page.get_by_label("exact hue")).to_have_value("#30a040")


def test_the_brush_protects_and_frees_and_is_saved_and_exported(editor, toy, tmp_path):
    start = toy.from_seed(3)
    edited = start.edit(level=1.5)

    def is_protected_on_the_left_alone():
        return [editor.colour(x, 0.08) for x in (0.15, 0.4, 0.85)] == [
            *map(top_band, (start, edited, edited))
        ]

    editor.type("level", 1.5)
    editor.shows("seed 3", "level=1.5")
    editor.button("Brush").click()
    editor.drag(editor.place(0.05, 0.08), editor.place(0.5, 0.08))
    editor.page.mouse.click(*editor.place(0.85, 0.08))
    editor.page.keyboard.press("Control+z")
    editor.button("Free").click()
    editor.drag(editor.place(0.4, 0.02), editor.place(0.4, 0.2))
    editor.button("Done").click()
    editor.shows("seed 3", "level=1.5", "brush")
    assert is_protected_on_the_left_alone()

    work = editor.download("Save work", tmp_path)
    editor.button("Export").click()
    expect(editor.page.locator("#shell")).to_contain_text("--mask seed3-mask.png")
    picture, mask = (editor.download(f"Download {what}", tmp_path) for what in ("picture", "the mask"))
    assert np.array_equal(Image.open(picture), start.masked(mask).edit(level=1.5).image())
    editor.button("Close").click()
    editor.button("Undo").click()
    editor.shows("seed 3", "level=1.5", "brush", current=1)
    assert editor.colour(0.15, 0.08) == top_band(edited)
    editor.button("Open").click()
    editor.open_file(work)
    editor.shows("seed 3", "level=1.5", "brush")
    assert is_protected_on_the_left_alone()


def test_full_size_shows_every_pixel_and_pans(visit, client, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (150, 3000, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "wide.png")
    editor = visit(client)
    editor.open_file(tmp_path / "wide.png")
    editor.shows("wide.png")

    def left_edge():
        """The column of the photo at which the stage begins, if it shows it exactly."""
        read = "c => [...c.getContext('2d').getImageData(0, 70, 50, 1).data]"
        row = np.reshape(editor.page.locator("#canvas").evaluate(read), (50, 4))[:, :3]
        (column,) = [x for x in range(2950) if np.array_equal(pixels[70, x : x + 50], row)]
        return column

    editor.button("Full size").click()
    editor.settle()
    expect(editor.page.locator("#scale")).to_have_text("100%")
    first, (x, y) = left_edge(), map(round, editor.place(0.5, 0.5))
    editor.drag((x, y), (x - 120, y))
    assert left_edge() == first + 120
    editor.page.mouse.wheel(0, -400)
    expect(editor.page.locator("#scale")).not_to_have_text("100%")
