"""`train generator`, on flat pictures of two colours, with random backbones."""

from pathlib import Path

import pytest
import torch
from PIL import Image

from styleflow_core.checkpoints.generators import load_generator
from styleflow_core.networks.backbones import Backbone
from styleflow_core.networks.resnet import ResNet18
from styleflow_core.training import loop
from styleflow_core.training.generator import codes, critic, from_pictures, stages

COMMAND = "train generator pictures --size 16 --steps 60 --device cpu -o g.safetensors"


@pytest.fixture
def pictures(run, monkeypatch):
    def random_backbone(*_, **__):
        with loop.seeded(0):
            return Backbone(ResNet18(2))

    for module in (critic, from_pictures):
        monkeypatch.setattr(module, "build_backbone", random_backbone)
    monkeypatch.setattr(from_pictures, "usual_views", lambda size: [critic.View("any", (16, 16), (0, 1))])
    monkeypatch.setattr(from_pictures, "WIDEST", 24)
    monkeypatch.setattr(codes, "MAPPING_STEPS", 150)
    Path("pictures/more").mkdir(parents=True)
    for index in range(60):
        colour = (220, index, 30) if index % 2 else (30, index, 220)
        Image.new("RGB", (20, 20), colour).save(f"pictures/{'more/' * (index > 40)}{index}.png")


def test_it_draws_both_kinds_of_picture_after_being_stopped(run, pictures, monkeypatch):
    follow, calls = stages._follow, []

    def stop_once(*arguments):
        calls.append(1)
        if len(calls) == 40:
            raise RuntimeError("stopped")
        follow(*arguments)

    monkeypatch.setattr(stages, "_follow", stop_once)
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 0)
    with pytest.raises(RuntimeError, match="stopped"):
        run(COMMAND)
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", 60)
    status, _, errors = run(COMMAND)
    assert status == 0 and "Training takes" in errors
    assert len(calls) == 61  # only the step that was cut short is taken again
    assert sorted(path.name for path in Path().iterdir()) == ["g.safetensors", "pictures"]
    generator = load_generator(Path("g.safetensors"))
    drawn = generator.synthesize(generator.broadcast(generator.draw(list(range(40)), 1))).mean((2, 3))
    redness = drawn[:, 0] - drawn[:, 2]
    assert min(torch.mean((sign * redness > 0.5).float()) for sign in (1, -1)) > 0.25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("pictures/more", "There are 19 pictures"), ("pictures --size 50", "halve"), ("none", "does not exist")],
)
def test_bad_input_gets_one_line(run, pictures, arguments, message):
    status, _, errors = run(f"train generator {arguments} -o g.safetensors")
    assert status == 1 and message in errors and errors.count("\n") == 1
