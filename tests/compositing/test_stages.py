import torch

from styleflow_core.compositing.materials import Composite
from styleflow_core.compositing.stages import Rise, in_stages, on_top_of
from styleflow_core.domain.effects import Effect
from styleflow_core.networks.maps import displaced

EFFECTS = {
    "yaw": Effect(moves=("body",), drags=("ground",)),
    "kind": Effect(renews=("body",)),
    "pitch": Effect(moves=("body",), drags=("ground",)),
    "lens": Effect(overlays=("rim",)),
    "spots": Effect(redraws=("body",)),
}


def names(rises, effects):
    return [[rise.name for rise in stage] for stage in in_stages(tuple(rises), list(effects))]


def test_renewals_and_overlays_follow_smaller_edits_and_whole_moves_come_last_together():
    rises = [Rise(name, 1, torch.zeros(1)) for name in EFFECTS]
    assert names(rises, EFFECTS.values()) == [["spots"], ["kind"], ["lens"], ["yaw", "pitch"]]


def test_edits_whose_steps_were_not_stored_are_shown_at_once():
    assert names([Rise(name, 1) for name in EFFECTS], EFFECTS.values()) == [list(EFFECTS)]


def test_two_stages_tell_where_each_place_came_from_and_what_detail_is_left():
    photo = torch.arange(32.0).expand(1, 1, 32, 32)
    first, second = torch.zeros(2, 1, 2, 32, 32)
    first[:, 0], second[:, 0] = photo[0] / 8, 3
    detail = (photo < 16).float()
    once = displaced(photo, first)
    both = on_top_of(
        Composite(once, first, detail), Composite(displaced(once, second), second, 0.5 + 0 * detail)
    )
    assert torch.allclose(displaced(photo, both.shift)[..., :20], both.picture[..., :20], atol=0.05)
    assert both.detail[0, 0, 0, :20].tolist() == [0.5] * 13 + [0] * 7
