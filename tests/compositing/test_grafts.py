"""Drawings that are used in one piece, such as a whole head on the photo's own neck, on made-up pictures."""

from dataclasses import replace

import torch

from styleflow_core.compositing.compositor import composite
from styleflow_core.compositing.materials import Materials, Segmented
from styleflow_core.domain.effects import Effect
from styleflow_core.networks.maps import blur

ROLES = {
    "wall": "scenery",
    "coat": "scenery",
    "neck": "subject",
    "hair": "subject",
    "head": "subject",
    "hand": "occluder",
}
SHADES = {"wall": 0.7, "coat": -0.3, "neck": 0.1, "hair": -0.8, "head": 0.2, "hand": -0.5}
GRAFT = Effect(renews=("head", "hair"), replaces=("hair",), fits=("head",), fibres=True)
BARING = Effect(renews=("hair",), replaces=("hair",), fits=("head",), fibres=True)
GROWTH = Effect(grows=("hair",), fits=("head", "hair"))
SIZE, COAT = (256, 256), (215, 256, 30, 226)


def figure(**boxes):
    """Each box is (top, bottom, left, right)."""
    boxes = {"coat": COAT, "neck": (150, 215, 98, 158), "head": (80, 160, 90, 166), **boxes}
    labels = torch.zeros(1, 1, *SIZE, dtype=torch.long)
    for index, name in enumerate(ROLES):
        if name in boxes:
            top, bottom, left, right = boxes[name]
            labels[..., top:bottom, left:right] = index
    picture = torch.tensor([SHADES[name] for name in ROLES])[labels].repeat(1, 3, 1, 1)
    return Segmented(picture, {name: (labels == index).float() for index, name in enumerate(ROLES)})


def shade(photo, after, effect=GRAFT):
    drawn = torch.zeros(1, 1, *SIZE)
    drawn[..., 48:208, 48:208] = 1
    drawn = blur(drawn, 1)
    flow, everywhere = torch.zeros(1, 2, *SIZE), torch.ones_like(drawn)
    return composite(
        Materials(photo, photo, after, flow, drawn, everywhere, 160, [effect], [1], ROLES)
    ).picture[0, 0]


def test_the_photos_neck_narrows_to_meet_the_drawn_one_and_a_hand_stays():
    photo = figure(hand=(170, 210, 180, 200))
    result = shade(photo, figure(neck=(150, 215, 104, 152)))
    widths = (result[178:204, 80:176] < 0.4).sum(1)
    assert widths.min() >= 46 and widths.max() <= 53
    assert torch.equal(result[170:210, 180:200], photo.picture[0, 0, 170:210, 180:200])


def test_drawn_hair_falls_behind_the_coat():
    photo = figure(coat=(185, 256, 30, 226))
    result = shade(photo, figure(hair=(70, 200, 70, 186)))
    assert result[165:180, 74:86].max() < -0.6
    assert (result[188:204, 70:88] - SHADES["coat"]).abs().max() < 0.05


def test_a_drawn_strand_shows_though_no_mask_has_it():
    after = figure(hair=(70, 140, 78, 178))
    picture = after.picture.clone()
    picture[..., 100, 71:78] = SHADES["hair"]
    result = shade(figure(), replace(after, picture=picture))
    assert result[100, 71:74].max() < 0 and result[106, 71:74].min() > 0.6


def test_what_grows_stays_within_the_photos_outline_and_shades_the_surface_beside_it():
    photo, after = figure(), figure(hair=(135, 165, 60, 196))
    head = after.regions["head"].clone()
    head[..., 135:165, 60:196] = 0
    hair = torch.zeros_like(head)
    hair[..., 135:165, 60:196] = 1
    picture = after.picture.lerp(torch.tensor(SHADES["hair"]), hair)
    result = shade(photo, Segmented(picture, {**after.regions, "head": head, "hair": hair}), GROWTH)
    assert result[145:155, 100:156].max() < -0.6
    top = int((result[:, 128] < 0).nonzero()[0])
    assert 0 < result[top - 3, 118:138].mean() < SHADES["head"] - 0.01
    assert torch.equal(result[:, :84], photo.picture[0, 0, :, :84])


def test_what_grew_is_renewed_as_the_attribute_falls():
    assert GROWTH.for_rise(-0.5) == Effect(renews=("hair",), replaces=("hair",), fits=GROWTH.fits)


def test_more_can_go_from_a_plain_backdrop_than_from_a_busy_one():
    photo = figure(hair=(45, 125, 64, 192))
    assert shade(photo, figure(), BARING)[50:70, 70:186].min() > 0.6
    stripes = 0.5 * (torch.arange(256) // 8 % 2) * photo.regions["wall"]
    busy = replace(photo, picture=photo.picture - stripes)
    assert torch.equal(shade(busy, figure(), BARING), busy.picture[0, 0])


def test_a_drawing_that_fills_the_frames_edge_leaves_the_photos_own_hair():
    photo = figure(hair=(70, 100, 84, 172))
    result = shade(photo, figure(hair=(0, 100, 0, 256)))
    assert torch.equal(result[:80], photo.picture[0, 0, :80])
