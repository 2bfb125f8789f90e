"""The parts of the refiner's recipe that need no teacher's weights."""

import torch
from styleflow_faces.recipe.matting import matted
from styleflow_faces.recipe.refiner_training import train
from styleflow_faces.recipe.sideburns import with_sideburns
from styleflow_faces.refiner import GRID, SIDE, Refiner
from styleflow_faces.regions import CLASSES

from styleflow_core.plugin import Dino

HAIR, FACE, EARS = map(CLASSES.index, ("hair", "face", "ears"))
SKIN = torch.tensor([0.6, 0.2, 0.0]).view(3, 1, 1)


def test_matting_finds_a_strands_share_from_its_colour():
    share = torch.zeros(1, 1, 40, 40)
    share[..., :15] = 1
    share[..., 20, 15:24] = 0.5
    mask, trust = torch.zeros_like(share), torch.ones_like(share)
    mask[..., :15] = mask[..., 5:-5, :18] = 1
    trust[..., 5:-5, 10:28] = 1e-4
    found = matted(SKIN.lerp(torch.tensor(-0.8), share), mask, trust)
    assert (found - share).abs().max() < 0.1


def test_the_dark_part_of_an_ear_beside_hair_is_a_sideburn():
    picture, shares = SKIN.expand(1, 3, 64, 64).clone(), torch.zeros(1, len(CLASSES), 64, 64)
    picture[..., :30, :] = -0.8
    shares[0, HAIR, :26] = shares[0, EARS, 26:40] = shares[0, FACE, 40:] = 1
    found = with_sideburns(shares, picture, 128)[0]
    assert (found[HAIR, :29] > 0.9).all() and (found[EARS, 31:40] > 0.9).all()
    assert torch.allclose(found.sum(0), torch.ones(64, 64))


def close_up(hairline):
    """Its rough regions put the hairline eight pixels too low."""
    hair = (torch.arange(SIDE) < hairline)[:, None].expand(SIDE, SIDE)
    rough = torch.zeros(len(CLASSES), SIDE // 2, SIDE // 2, dtype=torch.uint8)
    rough[HAIR, : hairline // 2 + 4] = rough[FACE, hairline // 2 + 4 :] = 255
    return {
        "pixels": (127.5 * (torch.where(hair, -0.8, SKIN) + 1)).byte(),
        "features": torch.zeros(Dino.CHANNELS, GRID, GRID),
        "rough": rough,
        "numbers": torch.full((SIDE, SIDE), FACE, dtype=torch.uint8),
        "hair": 255 * hair.byte(),
        "known": torch.ones(SIDE, SIDE, dtype=torch.bool),
    }


def test_the_refiner_learns_to_move_a_hairline_to_the_pictures_own(tmp_path):
    train([close_up(150), close_up(230)], tmp_path / "refiner.safetensors", 40)
    unseen = close_up(190)
    found = Refiner.load(tmp_path / "refiner.safetensors").shares_of(
        unseen["pixels"][None] / 127.5 - 1, unseen["rough"][None] / 255
    )
    assert found[0, HAIR, 186, 200] > 0.5 > found[0, HAIR, 194, 200]
