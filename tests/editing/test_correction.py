"""Landing, against made-up readings of the toy's codes."""

import random

import pytest
from toy_domain import ROW_OF

from styleflow_core.domain.layer_map import Subset
from styleflow_core.editing.correction import Aim, Attempt, land


def landed(toy, name, step, distort, checks=6, seed=1):
    """`distort` makes up a reading from the true one and the first. Also gives the true change, and the checks used."""
    picture, calls = toy.from_seed(seed).state, []
    first, attribute = picture.readings[name], toy.domain.attribute(name)

    def measure(ws):
        calls.append(ws)
        readings = toy.parts.readings_of.render(ws)
        return {**readings, name: [distort(readings[name][0], first[0])]}

    start = Attempt(toy.parts.editor.encode(picture.ws, picture.readings), picture.readings)
    aim = Aim(attribute.shifted(step, first), Subset(rows=(ROW_OF[name],)))
    end = land(start, {name: aim}, measure, checks)
    true = toy.parts.readings_of.render(end.encoding.ws)[name]
    return attribute.distance(end.readings[name], aim.goal), attribute.distance(first, true), len(calls)


@pytest.mark.parametrize("response", [0.75, 1, 2])
def test_a_weak_or_strong_response_is_met_in_a_few_checks(toy, response):
    miss, _, checks = landed(toy, "level", 1, lambda now, first: first + response * (now - first))
    assert miss <= 0.1 and checks <= 3


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_not_chased(toy, seed):
    chance = random.Random(seed)
    _, change, _ = landed(toy, "level", 1, lambda now, _: now + chance.gauss(0, 0.15))
    assert change == pytest.approx(1, abs=0.35)


def test_a_reading_that_levels_off_is_not_pushed_after(toy):
    miss, change, checks = landed(toy, "level", 1, lambda now, first: min(now, first + 0.5))
    assert miss == pytest.approx(0.5) and 0.5 < change < 1.2 and checks <= 3


def test_a_picture_that_does_not_respond_is_left_alone(toy):
    assert landed(toy, "level", 1, lambda _, first: first)[1] == 0


def test_behind_a_saturated_reading_the_flows_own_step_stands(toy):
    dark = next(seed for seed in range(20) if toy.from_seed(seed).attributes["lit"] < 0.05)
    once, often = (landed(toy, "lit", 1, lambda _, first: first, checks, dark)[1] for checks in (1, 6))
    assert once == often > 0.5


def test_an_angle_lands_across_its_wrap(toy):
    seed = next(seed for seed in range(50) if 300 < toy.from_seed(seed).attributes["heading"] < 345)
    step = 380 - toy.from_seed(seed).attributes["heading"]
    miss, change, _ = landed(
        toy, "heading", step, lambda now, first: (first + 1.25 * ((now - first) % 360)) % 360, seed=seed
    )
    assert miss <= 3 and change == pytest.approx(step / 1.25, abs=4)
