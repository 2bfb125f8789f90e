"""Paint on a made-up panel, which is lit from the left and has a highlight and a gap."""

import pytest
import torch

from styleflow_core.compositing.painting import colour_of, paint
from styleflow_core.domain.colours import Colour
from styleflow_core.networks.maps import blur, dilate
from styleflow_core.plugin import flattened

BLACK, WHITE, RED, VIOLET = map(Colour.parse, ("#17181a", "#dfe0e2", "#b8161c", "#8a2be2"))
MASK = torch.nn.functional.pad(torch.ones(1, 1, 200, 200), (20,) * 4)


def panel(colour):
    picture = torch.tensor(colour).view(1, 3, 1, 1) * torch.linspace(1.12, 0.88, 240) * MASK + 90 * (1 - MASK)
    picture[..., 60:66, 100:140] = 255
    picture[..., 150, 20:220] *= 0.15
    return picture / 127.5 - 1


@pytest.mark.parametrize(("old", "new"), [(BLACK, WHITE), (WHITE, BLACK), (RED, VIOLET), (BLACK, VIOLET)])
def test_paint_keeps_shading_highlights_and_gaps(old, new):
    before = panel(old)
    after = paint(before, MASK, new)
    assert colour_of(after, MASK).distance(new) < 0.02
    level = after[0].mean(0)
    assert level[110, 50] > level[110, 190] + 0.01
    assert level[63, 120] > level[110, 120] + 0.1 and level[150, 120] < level[110, 120] - 0.1
    beyond = dilate(MASK, 3) == 0
    assert torch.equal(after * beyond, before * beyond)


def test_a_blurred_mask_steps_at_the_pictures_edge_and_loses_its_blots():
    rough = blur(4 * MASK.roll(2, 3) - 2, 5)
    rough[..., 100:104, 100:104] = -2
    crisp = flattened(rough, panel(RED), 9)
    assert ((crisp > 0) == (MASK > 0))[..., 40:140, :].float().mean() > 0.998
    assert (crisp[..., 110, 20] - crisp[..., 110, 19]) > 1
