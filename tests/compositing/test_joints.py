"""Outlines and scenery, where something beside them was taken away."""

from dataclasses import replace

import torch

from styleflow_core.compositing.filling import filled
from styleflow_core.compositing.joints import Joint
from styleflow_core.compositing.materials import Materials, Segmented
from styleflow_core.networks.maps import blur

ROLES = {"wall": "scenery", "coat": "scenery", "body": "subject"}
EVERYWHERE = torch.ones(1, 1, 256, 256)


def box(*place):
    mask = torch.zeros_like(EVERYWHERE)
    mask[(..., *place)] = 1
    return mask


def materials(body, coat):
    picture = (0.9 * body + 1.4 * coat - 0.6).expand(1, 3, -1, -1)
    photo = Segmented(picture, {"wall": 1 - body - coat, "coat": coat, "body": body})
    return Materials(
        photo, photo, photo, torch.zeros(1, 2, 256, 256), EVERYWHERE, EVERYWHERE, 256, [], [], ROLES
    )


def test_a_joint_loses_its_notches_and_tatters_and_nothing_else():
    notch, tatter = (slice(100, 103), slice(80, 86)), (slice(140, 143), slice(70, 80))
    body = box(slice(40, 220), slice(80, 176)) - box(*notch) + box(*tatter)
    given = materials(body, 0 * body)
    joint = Joint(given, body, where=box(slice(80, 170), slice(0, 128)))
    picture = joint.smoothed(given.photo.picture, torch.full_like(given.photo.picture, -0.6))
    assert picture[..., 100:103, 82:86].min() > 0.2 and picture[..., 140:143, 70:77].max() < -0.5
    assert torch.equal(picture[..., 92:], given.photo.picture[..., 92:])


def test_lesser_scenery_closes_its_gap_but_does_not_grow_into_a_hole():
    hole = box(slice(60, 220), slice(100, 156))
    picture = filled(materials(hole, box(slice(200, 256), slice(0, 256)) * (1 - hole)), hole)
    assert picture[..., 212:220, 110:146].mean() > 0.4
    assert picture[..., 160:196, 104:152].mean() < -0.5


def test_a_graded_backdrop_is_filled_without_blocks():
    hole = box(slice(70, 180), slice(90, 166))
    steps = torch.linspace(-1, 1, 256)
    wall = (0.6 - 0.15 * (steps**2 + steps[:, None]) + 0.1 * steps).expand(1, 3, -1, -1)
    given = materials(hole, 0 * hole)
    photo = Segmented(wall * (1 - hole), given.photo.regions)
    miss = (filled(replace(given, photo=photo), hole) - wall)[..., 70:180, 90:166]
    assert (miss - blur(miss, 8)).abs().max() < 0.008
