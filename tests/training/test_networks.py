import json

import pytest
import torch
from toy_domain import ATTRIBUTES, Bands

from styleflow_core import StyleFlowError
from styleflow_core.networks.attribute_network import AttributeNetwork
from styleflow_core.networks.generators.generator import StagedGenerator
from styleflow_core.networks.preview import Preview
from styleflow_core.training.preview import preview_psnr, train_preview


def test_the_trainer_learns_every_kind_of_attribute(toy, run, tmp_path):
    lines = ["file,level,lit,hue,heading,glow"]
    for seed in range(300):
        picture = toy.from_seed(seed, truncation=1)
        picture.save(tmp_path / "data" / f"{seed}.png")
        level, lit, hue, heading, glow = picture.attributes.values()
        lines.append(f'{seed}.png,{level if seed % 7 else ""},{lit},{hue},{heading},"{glow[0]},{glow[1]}"')
    (tmp_path / "data" / "labels.csv").write_text("\n".join(lines))
    status, out, _ = run(
        "train attributes data --domain toy --backbone test_resnet --no-pretrained --size 32x48 --enlarge 1"
        " --epochs 25 --learning-rate 0.005 --jitter 0 -o net.safetensors"
    )
    scores = json.loads(out)
    assert status == 0
    assert scores["level"]["mean_error"] < 0.3
    assert min(scores["lit"]["accuracy"], scores["hue"]["accuracy"]) > 0.75
    assert scores["heading"]["median_error"] < 25
    assert scores["glow"]["mean_correlation"] > 0.85

    network = AttributeNetwork.load(tmp_path / "net.safetensors", ATTRIBUTES)
    pictures = Bands().synthesize(Bands().broadcast(Bands().draw(list(range(1000, 1030)), 1)))
    assert (network(pictures)["level"] - toy.parts.attribute_function(pictures)["level"]).abs().mean() < 0.3
    with pytest.raises(StyleFlowError, match="another domain"):
        AttributeNetwork.load(tmp_path / "net.safetensors", ATTRIBUTES[:2])


class Tinted(Bands, StagedGenerator):
    """The bands, enlarged, with the last row's colour laid over them all."""

    late_rows = (5,)
    synthesize = StagedGenerator.synthesize

    def features(self, ws):
        return Bands.synthesize(self, ws)

    def finish(self, features, ws):
        tint = (ws[:, 5] - self.w_avg) @ self.colours[0] / 4
        return features / 2 + tint[..., None, None]


def test_a_preview_follows_the_late_rows_and_stays_with_its_generator(tmp_path):
    train_preview(Tinted(), tmp_path / "preview.safetensors", steps=300)
    assert preview_psnr(Preview.load(tmp_path / "preview.safetensors", Tinted())) > 27

    tuned = Tinted()
    tuned.colours += 0.02 * tuned.colours.roll(1)
    ws = tuned.broadcast(tuned.draw([0], 1))
    assert torch.equal(Preview.load(tmp_path / "preview.safetensors", tuned)(ws), tuned.synthesize(ws))
    with pytest.raises(StyleFlowError, match="another generator"):
        Preview.load(tmp_path / "preview.safetensors", Tinted(seed=1))
