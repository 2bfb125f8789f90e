"""Each operation, on made-up pictures where the right answer is known."""

from dataclasses import replace

import pytest
import torch

from styleflow_core.compositing.compositor import composite
from styleflow_core.compositing.materials import Materials, Segmented
from styleflow_core.compositing.optical_flow import optical_flow
from styleflow_core.domain.effects import Effect
from styleflow_core.networks.maps import blur
from styleflow_core.networks.resizing import resize
from styleflow_core.training.loop import seeded

ROLES = {"ground": "scenery", "body": "subject", "cover": "subject", "twig": "occluder"}
SIZE = 256, 256
BODY, COVER = (slice(90, 170), slice(80, 176)), (slice(70, 90), slice(80, 176))
with seeded(0):
    TEXTURE, GRAIN = resize(torch.rand(1, 3, 32, 32) - 0.5, SIZE), 0.06 * torch.randn(1, 1, *SIZE)


def scene(grain=0, **boxes):
    """A textured body on a darker ground. Further boxes are painted over it, each as (place, colour)."""
    picture, labels = TEXTURE / 8 - 0.5, torch.zeros(SIZE)
    for name, (place, colour) in {"body": (BODY, 0.3), **boxes}.items():
        picture[(..., *place)] = (colour + TEXTURE / 8)[(..., *place)]
        labels[place] = list(ROLES).index(name)
    regions = {name: (labels == index).float()[None, None] for index, name in enumerate(ROLES)}
    return Segmented(picture + grain * GRAIN, regions)


def result(photo, before, after, effect, flow=None, rise=0.0):
    drawn = torch.zeros(1, 1, *SIZE)
    drawn[..., 48:208, 48:208] = 1
    flow = torch.zeros(1, 2, *SIZE) if flow is None else flow
    materials = Materials(
        photo, before, after, flow, drawn, torch.ones_like(drawn), 160, [effect], [rise], ROLES
    )
    return composite(materials).picture


def marked(layer, x, amount, y=120):
    picture = layer.picture.clone()
    picture[..., y : y + 4, x : x + 4] += amount
    return replace(layer, picture=picture)


def test_optical_flow_is_followed_through_pictures_on_the_way():
    flow = optical_flow([TEXTURE.roll(7 * step, 3) for step in range(4)])
    assert flow[0, :, 64:192, 64:192].mean((1, 2)).tolist() == pytest.approx([21, 0], abs=0.5)


def test_a_move_carries_the_photos_own_marks_and_leaves_an_occluder_alone():
    twig = (slice(0, 256), slice(180, 200))
    photo, flow = marked(scene(1, twig=(twig, 0.8)), 120, -1), torch.zeros(1, 2, *SIZE)
    flow[:, 0, 100:160, 100:156] = -6
    moved = result(photo, scene(), scene(), Effect(moves=("body",), drags=("ground",)), flow)
    assert 124 <= moved[0, 0, 121, 100:156].argmin() + 100 <= 130
    assert torch.equal(moved[(..., *twig)], photo.picture[(..., *twig)])
    assert torch.equal(moved[..., :30, :], photo.picture[..., :30, :])


def test_a_move_that_drags_nothing_stays_within_its_regions():
    photo = scene(1)
    moved = result(photo, scene(), scene(), Effect(moves=("body",)), torch.full((1, 2, *SIZE), 3.0))
    changed = (moved != photo.picture).any(1, keepdim=True)
    assert changed.any() and not (changed & (photo.regions["ground"] == 1)).any()


def test_a_recolouring_reaches_beyond_the_frame_and_keeps_the_texture():
    long = (slice(70, 250), slice(60, 80))
    photo, before, after = scene(1, cover=(long, -0.4)), scene(cover=(long, -0.4)), scene(cover=(long, 0.3))
    picture = result(photo, before, after, Effect(recolours=("cover",)))
    beyond = picture[..., 215:245, 62:78]
    assert beyond.mean() == pytest.approx(0.3, abs=0.08) and beyond.std() > 0.05
    assert torch.equal(picture[..., 80:], photo.picture[..., 80:])


def test_a_redraw_adds_detail_but_no_change_of_tone_and_nothing_outside():
    photo, after = scene(1), marked(marked(scene(), 120, -0.15), 20, 0.5)
    picture = result(photo, scene(), replace(after, picture=after.picture + 0.2), Effect(redraws=("body",)))
    assert (picture - marked(photo, 120, -0.15).picture).abs().max() < 0.02


def test_what_comes_is_drawn_over_the_ground_and_behind_an_occluder():
    twig = (slice(60, 100), slice(140, 160))
    photo = scene(1, twig=(twig, -0.9))
    picture = result(photo, scene(), scene(cover=(COVER, 0.8)), Effect(replaces=("cover",)))
    assert picture[..., 74:86, 86:134].mean() == pytest.approx(0.8, abs=0.05)
    assert torch.equal(picture[(..., *twig)], photo.picture[(..., *twig)])
    assert torch.equal(picture[..., 120:, :], photo.picture[..., 120:, :])


def test_what_goes_leaves_textured_ground_even_beyond_the_frame():
    tall = (slice(20, 90), slice(110, 146))
    picture = result(
        scene(1, cover=(tall, 0.8)), scene(cover=(tall, 0.8)), scene(), Effect(replaces=("cover",))
    )
    uncovered = picture[..., 20:80, 110:146]
    assert uncovered.mean() == pytest.approx(-0.5, abs=0.05) and uncovered.max() < -0.1
    assert (uncovered - blur(uncovered, 2)).std() > 0.025


def test_what_would_uncover_too_much_stays():
    vast = (slice(0, 90), slice(0, 256))
    photo = scene(1, cover=(vast, 0.8))
    assert torch.equal(
        result(photo, scene(cover=(vast, 0.8)), scene(), Effect(replaces=("cover",))), photo.picture
    )


@pytest.mark.parametrize(("rise", "least", "most"), [(-0.5, 0, 0.2), (0.5, 0.39, 0.41)])
def test_the_photos_own_creases_fade_only_as_an_attribute_falls(rise, least, most):
    photo, after = marked(scene(), 120, -0.4), replace(scene(), picture=scene().picture + GRAIN / 4)
    picture = result(photo, scene(), after, Effect(redraws=("body",), smooths=("body",)), rise=rise)
    assert least < (after.picture - picture)[..., 120:124, 120:124].mean() < most


RENEWAL = Effect(renews=("body", "cover"), replaces=("cover",))


def test_a_renewal_has_the_drawings_marks_and_none_of_the_photos_but_its_tone_and_grain():
    photo, after = marked(scene(1), 120, -1), marked(scene(body=(BODY, 0.0)), 140, -0.5)
    picture = result(photo, scene(), after, RENEWAL)
    assert picture[..., 120:124, 120:124].mean() > 0.1 and picture[..., 120:124, 140:144].mean() < -0.1
    inside = picture[..., 130:160, 90:166]
    assert inside.mean() == pytest.approx(0.3, abs=0.05)
    assert (inside - blur(inside, 1.5)).std() == pytest.approx(GRAIN.std().item(), rel=0.3)
    assert torch.equal(picture[..., :70, :], photo.picture[..., :70, :])


def test_a_renewal_that_the_frame_cuts_off_is_rounded_beyond_it():
    tall = (slice(0, 90), slice(80, 176))
    covered = result(scene(), scene(), scene(cover=(tall, 0.8)), RENEWAL)[0, 0] > 0.2
    assert covered[50:88, 90:166].all() and not covered[:30].any()
    assert covered[:, 118:138].sum() > covered[:, [*range(80, 90), *range(166, 176)]].sum() + 40


def test_a_renewal_keeps_the_outline_where_too_much_would_be_uncovered():
    vast = (slice(0, 90), slice(0, 256))
    photo, after = scene(cover=(vast, 0.8)), marked(scene(), 140, -0.5)
    picture = result(photo, scene(cover=(vast, 0.8)), after, RENEWAL)
    assert picture[..., 120:124, 140:144].mean() < -0.1
    assert torch.equal(picture[..., :86, :], photo.picture[..., :86, :])


def test_loose_strands_go_with_their_region_from_plain_scenery():
    photo = scene(cover=(COVER, 0.8))
    picture = photo.picture.where(photo.regions["ground"] == 0, -0.5)
    picture[..., 55, 100:140] = 0.2
    effect = Effect(replaces=("cover",), fibres=True)
    cleared = result(replace(photo, picture=picture), scene(cover=(COVER, 0.8)), scene(), effect)
    assert cleared[..., 50:60, 100:140].max() < -0.45
    picture[..., 7:60:16, :] = 0.2  # the joints of a wall
    walled = result(replace(photo, picture=picture), scene(cover=(COVER, 0.8)), scene(), effect)
    assert torch.equal(walled[..., :60, :], picture[..., :60, :])


def test_a_straight_edge_is_carried_on_through_what_is_uncovered():
    wide = (slice(40, 90), slice(90, 166))
    photo = scene(cover=(wide, 0.8))
    picture = photo.picture.clone()
    picture[..., :40, 122:134] = 0.5
    effect = Effect(replaces=("cover",))
    filled = result(replace(photo, picture=picture), scene(cover=(wide, 0.8)), scene(), effect)
    assert filled[..., 50:70, 125:131].mean() > 0.1 > -0.3 > filled[..., 50:70, 100:114].mean()


def test_a_kept_region_stays_bit_for_bit_among_redrawn_ones():
    patch = (slice(110, 140), slice(110, 146))
    photo, after = scene(1, cover=(patch, 0.1)), scene(cover=(patch, -0.2))
    effect = Effect(replaces=("body",), keeps=("cover",))
    picture = result(photo, scene(cover=(patch, 0.1)), marked(after, 90, -0.8), effect)
    assert picture[..., 120:124, 90:94].mean() < -0.2
    assert torch.equal(picture[..., 114:136, 114:142], photo.picture[..., 114:136, 114:142])


def test_fibres_lighten_where_strands_show_and_flat_shadow_stays_dark():
    long = (slice(50, 206), slice(50, 206))
    photo = scene(cover=(long, -0.8))
    picture = photo.picture.where(photo.regions["cover"] == 0, -0.8)
    picture[..., 50:206, 50:110] += GRAIN[..., 50:206, 50:110]
    before, after = scene(cover=(long, -0.8)), scene(cover=(long, 0.0))
    lit = result(replace(photo, picture=picture), before, after, Effect(recolours=("cover",), fibres=True))
    assert lit[..., 80:180, 70:100].mean() > -0.5 and lit[..., 80:180, 160:190].mean() < -0.75


def test_a_surface_that_gains_creases_gains_no_crack_or_stain():
    after = marked(marked(scene(), 100, -0.1), 130, -1.2)
    after.picture[:, 2, 140:150, 110:120] += 0.3
    change = result(scene(), scene(), after, Effect(redraws=("body",), deepens=("body",))) - scene().picture
    assert change[..., 120:124, 100:104].mean() == pytest.approx(-0.1, abs=0.03)
    assert -0.7 < change[..., 120:124, 130:134].mean() < -0.2
    assert (change[:, 2] - change[:, 0])[..., 140:150, 110:120].mean() < 0.15


def test_a_turn_carries_the_subject_in_one_piece_and_leaves_the_scenery():
    photo, flow = marked(scene(1), 120, -1), torch.zeros(1, 2, *SIZE)
    flow[:, 0] = -10
    flow[..., 112:130, 120:140] = 25  # a false match
    turned = result(photo, scene(), scene(), Effect(turns=("body",)), flow)
    assert (turned[..., 95:165, 95:180] - photo.picture[..., 95:165, 85:170]).abs().mean() < 0.02
    assert turned[..., 100:130, 81:85].mean() == pytest.approx(-0.5, abs=0.1)  # where it stood
    assert torch.equal(turned[..., :80, :], photo.picture[..., :80, :])


def test_a_swap_leaves_sharp_ground_and_a_shadow_and_keeps_the_photos_paint():
    photo, drawn = scene(1), scene(body=((slice(120, 170), slice(100, 156)), -0.1))
    whole = torch.ones(1, 1, *SIZE)
    effects, flow = [Effect(swaps=("body",))], torch.zeros(1, 2, *SIZE)
    materials = Materials(photo, scene(), drawn, flow, whole, whole, 160, effects, [1], ROLES, ("body",))
    picture = composite(materials).picture
    uncovered = picture[..., 92:112, 84:172]
    assert uncovered.mean() == pytest.approx(-0.5, abs=0.05) and uncovered.diff().std() > 0.03
    assert picture[..., 126:164, 106:150].mean() == pytest.approx(0.3, abs=0.05)
    assert picture[..., 170:172, 110:146].mean() < -0.65
    assert torch.equal(picture[..., :80, :], photo.picture[..., :80, :])


OVERLAY = Effect(overlays=("cover",), fits=("body", "cover"))


def framed(inside=0.0):
    """A dark ring on the body, whose mask misses a piece of it. `inside` is a reflection in it."""
    layer = scene(cover=((slice(110, 134), slice(104, 152)), -0.8))
    picture, ring = layer.picture.clone(), layer.regions["cover"].clone()
    picture[..., 113:131, 107:149] = scene().picture[..., 113:131, 107:149] + inside
    ring[..., 113:131, 107:149] = ring[..., 131:134, 122:134] = 0
    return Segmented(picture, {**layer.regions, "cover": ring, "body": scene().regions["body"] - ring})


def test_an_overlay_is_whole_and_straight_though_its_mask_has_a_gap_and_the_flow_a_kink():
    photo, flow = scene(1), torch.zeros(1, 2, *SIZE)
    flow[:, 1, 136:150, 110:130] = 5
    picture = result(photo, scene(), framed(), OVERLAY, flow, rise=1)
    assert picture[..., 131:134, 105:151].mean(2).max() < -0.5
    assert torch.equal(picture[..., 140:, :], photo.picture[..., 140:, :])


def test_an_overlay_that_goes_takes_its_reflections_along():
    picture = result(framed(inside=0.5), framed(), scene(), OVERLAY.for_rise(-1), rise=-1)
    assert (picture - scene().picture).abs().max() < 0.08


def test_a_drawing_is_bent_until_its_outline_meets_the_photos():
    chin = (slice(150, 170), slice(80, 176))
    after = scene(body=((slice(90, 170), slice(86, 170)), 0.3), cover=((chin[0], slice(86, 170)), -0.9))
    effect = Effect(renews=("cover",), replaces=("cover",), fits=("body", "cover"))
    assert result(scene(), scene(), after, effect)[..., 155:166, 82:86].mean() < -0.6


def test_a_drawn_black_loses_its_blue():
    def warm(layer):
        return replace(layer, picture=(layer.picture + 1) * torch.tensor([1.2, 1, 0.8]).view(3, 1, 1) - 1)

    after = warm(scene(cover=(COVER, -0.7)))
    after.picture[:, 2, *COVER] += 0.3
    red, _, blue = result(warm(scene()), warm(scene()), after, RENEWAL)[0, :, 76:86, 100:156].mean((1, 2))
    assert blue - red < 0.04 < (after.picture[0, 2] - after.picture[0, 0])[COVER].mean() / 3
