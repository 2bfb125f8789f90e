"""An attribute with swatches takes any colour."""

import numpy as np
import pytest
import torch

import styleflow_core as styleflow
from styleflow_core.domain.colours import Colour
from styleflow_core.domain.schema import schema_of
from styleflow_core.plugin import Categorical, Effect

SWATCHES = {"red": "#c03030", "green": "#30a040", "blue": "#3040c0"}
HUE = Categorical(name="hue", choices=(*SWATCHES,), swatches=SWATCHES, effect=Effect(paints=("band",)))
BAND, VIOLET = slice(16, 24), (0x8A, 0x2B, 0xE2)


def third_band(picture, subject):
    band = torch.zeros(48, 64)
    band[BAND] = 1
    return {"band": band, "rest": 1 - band}


def with_swatches(toy, segmenter=third_band):
    declared = {
        "segmenter": lambda: segmenter,
        "regions": {"band": "subject", "rest": "subject"},
        "attributes": tuple(HUE if each.name == "hue" else each for each in toy.domain.attributes),
    }
    return styleflow.load(toy.domain.model_copy(update=declared), device="cpu")


def band_of(picture):
    return np.median(np.asarray(picture.image())[BAND], (0, 1))


def test_colours_are_written_as_in_css_and_a_choice_keeps_its_swatch():
    assert {HUE.colour(text) for text in ("#8A2BE2", " BlueViolet", "rgb(138, 43, 226)")} == {VIOLET}
    assert str(HUE.colour("Red")) == "#c03030" and not HUE.is_exact("Red") and HUE.is_exact("#f00")
    assert [HUE.value(HUE.target(text, [])) for text in ("navy", "lime", "#f00")] == ["blue", "green", "red"]


@pytest.mark.parametrize("text", ["#8a2be", "#8a2be280", "rgb(300,0,0)", "bleu", 3.0])
def test_what_is_no_colour_is_refused(text):
    with pytest.raises(styleflow.StyleFlowError, match="or a colour as #8a2be2"):
        HUE.target(text, [])


def test_swatches_must_fit_and_leave_the_stored_schema_alone():
    plain = Categorical(name="hue", choices=HUE.choices)
    assert schema_of([HUE]) == schema_of([plain]) and plain.colour("navy") is None
    with pytest.raises(styleflow.StyleFlowError):
        HUE.label("navy")
    for wrong in ({"effect": None}, {"swatches": {"red": "#ff0000"}}, {"swatches": SWATCHES | {"red": "?"}}):
        with pytest.raises(ValueError, match="swatch"):
            Categorical(**dict(HUE) | wrong)


def test_a_generated_picture_takes_an_exact_colour_and_keeps_it(toy, tmp_path):
    model = with_swatches(toy)
    violet = model.from_seed(1).edit(hue="blueviolet")
    assert violet.edits[0].asked == "#8a2be2" and violet.edits[0].on_target
    violet.shift(level=0.5).save_latent(tmp_path / "a.npz")
    for picture in (violet, model.from_latent(tmp_path / "a.npz"), *model.sample(1, hue="#8a2be2")):
        assert band_of(picture) == pytest.approx(VIOLET, abs=12)
    assert band_of(violet.edit(hue="green")).argmax() == 1


def test_a_photo_is_painted_in_its_regions_alone_and_its_code_stays(toy):
    image = toy.from_seed(1).edit(hue="green").image()
    photo = with_swatches(toy).from_photo(image, quality="fast")
    for value in ("#8a2be2", "red"):
        painted = photo.edit(hue=value)
        assert band_of(painted) == pytest.approx(HUE.colour(value), abs=12) and painted.edits[0].on_target
        assert not np.delete(np.asarray(painted.image()) != np.asarray(image), slice(14, 26), 0).any()
        assert np.array_equal(painted.latent, photo.latent)
    assert photo.edit(hue="red").edit(hue="green").image().tobytes() == image.tobytes()


def test_a_sweep_blends_exact_colours(toy):
    frames = with_swatches(toy).from_seed(1).sweep("hue", ["#c80000", "#0000c8"], 3)
    assert [Colour.parse(frame.edits[-1].asked) for frame in frames][1:] == [(100, 0, 100), (0, 0, 200)]


def test_with_nothing_to_paint_the_edit_fails(toy):
    model = with_swatches(toy, lambda *_: {"band": torch.zeros(4, 4), "rest": torch.ones(4, 4)})
    assert model.from_photo(toy.from_seed(1).image(), quality="fast").edit(hue="navy").edits[0].failed


def test_a_choice_that_a_picture_has_changes_nothing(toy):
    for picture in (toy.from_seed(2), toy.from_photo(toy.from_seed(2).image(), quality="fast")):
        same = picture.edit(hue=picture.attributes["hue"])
        assert same.image().tobytes() == picture.image().tobytes() and same.edits[0].on_target
