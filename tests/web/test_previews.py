import numpy as np
import pytest
import torch

from styleflow_core.api.picture import Picture
from styleflow_core.networks.maps import blur
from styleflow_core.web.previews import Morph, Previews


def test_a_morph_moves_things_and_does_not_fade_between_them():
    texture = 8 * blur(torch.randn(1, 3, 128, 128, generator=torch.Generator().manual_seed(0)), 3)
    first, wanted, second = (texture.roll(shift, 3) for shift in (0, 2, 8))
    morphed, faded = Morph(first, second).at(0.25), first.lerp(second, 0.25)
    errors = [(each - wanted)[..., 16:-16].abs().mean() for each in (morphed, faded)]
    assert errors[0] < errors[1] / 5


def test_a_drag_on_a_photo_edits_once_for_each_knot_and_looks_like_the_edit(toy, photo, monkeypatch):
    picture, previews, edited, edit = toy.from_photo(photo, quality="fast"), Previews(), [], Picture.edit
    expected = picture.edit("level=1.3", checks=1).preview()
    monkeypatch.setattr(
        Picture, "edit", lambda *given, **more: edited.append(given[1]) or edit(*given, **more)
    )
    shown = [previews.between(picture, "level=1", "level=1.6", step / 10) for step in range(11)]
    previews.between(picture, None, "level=1", 0.5)
    assert edited == ["level=1", "level=1.6"]
    assert shown[5].size == expected.size
    assert np.asarray(shown[5], int)[3, 32] == pytest.approx(expected.getpixel((32, 3)), abs=4)
    assert np.abs(np.asarray(shown[10], int) - np.asarray(shown[0], int)).max() > 20
