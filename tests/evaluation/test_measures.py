import pytest
import torch
from toy_domain import ATTRIBUTES

from styleflow_core.domain.attributes import Continuous
from styleflow_core.editing.tasks import Request
from styleflow_core.evaluation.directions import DirectionFinder
from styleflow_core.evaluation.intervals import frechet_distance, mean, rate
from styleflow_core.evaluation.matching import match
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.loop import seeded


def test_frechet_distance_of_a_shifted_and_scaled_cloud():
    with seeded(0):
        cloud = torch.randn(50, 80) @ torch.randn(80, 80) / 9
    cloud -= cloud.mean(0)
    assert frechet_distance(cloud, cloud) == pytest.approx(0, abs=1e-6)
    assert frechet_distance(cloud, 3 * cloud + 0.5) == pytest.approx(
        80 / 4 + 4 * cloud.var(0).sum().item(), rel=1e-4
    )


def test_intervals():
    assert mean([1, 2, 3, 4]).high == pytest.approx(2.5 + 1.96 * 0.6455, abs=1e-3)
    assert rate([True] * 20).low == pytest.approx(0.839, abs=1e-3)


@pytest.mark.parametrize("response", [lambda s: 0.3 * s, lambda s: 2.5 * s, lambda s: 0.2 * s**2])
def test_matching_finds_the_strength(response):
    found = match(lambda strength: strength, response, 0.9, 5)
    assert found.matched and response(found.strength) == pytest.approx(0.9, rel=0.1)


def test_a_method_that_cannot_deliver_is_not_matched():
    assert not match(lambda strength: strength, lambda s: min(s, 0.4), 0.9, 5).matched


def test_a_turn_through_zero_is_measured_the_short_way():
    request = Request(ATTRIBUTES[3], {"heading": [350]}, [30], [])
    assert request.delivered({"heading": [20]}) == pytest.approx(0.75)
    assert request.error({"heading": [40]}) == pytest.approx(0.25)


def test_conditional_projection_and_pairs_leave_the_other_attribute_alone():
    with seeded(0):
        w = torch.randn(3000, 4) * torch.tensor([1, 1, 3, 0.2])
    readings = {"a": w[:, :1], "b": w[:, :1] + w[:, 1:2], "c": w[:, 2:3]}
    attributes = [Continuous(name=name, low=-9, high=9, tolerance=0.1) for name in readings]
    finder = DirectionFinder(Dataset(w, readings, None), attributes)
    # Raising a by one and keeping b takes (1, −1).
    assert finder.interfacegan("a")[0][0, :3].tolist() == pytest.approx([1, -1, 0], abs=0.15)
    assert finder.image2stylegan("a")[0][0, :3].tolist() == pytest.approx([1, -0.75, 0], abs=0.3)
    assert finder.ganspace("c")[0][0].tolist() == pytest.approx([0, 0, 1, 0], abs=0.05)
