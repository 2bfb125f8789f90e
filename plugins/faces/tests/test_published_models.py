"""The models on NVIDIA's generator. Its file cannot be had here, so a narrow one of the same layout stands in."""

import shlex

import numpy as np
import pytest
import torch
from foreign_checkpoints import random_stylegan2, write_pti, write_tensorflow

import styleflow_core as styleflow
from styleflow_core.checkpoints.generators import load_generator
from styleflow_core.cli.main import main
from styleflow_core.domain.sources import Download
from styleflow_core.flow.authors import load_authors_flow
from styleflow_core.models import generators, parts
from styleflow_core.plugin import fetch


@pytest.fixture(scope="module")
def config_f(tmp_path_factory):
    """Random synthesis layers behind the real mapping, which MobileStyleGAN shares."""
    mobile = styleflow.load("faces", device="cpu").parts.generator
    generator = random_stylegan2(channels=(8,) * 4 + (2,) * 5, z_dim=512, w_dim=512, mapping_depth=8)
    for ours, theirs in zip(generator.mapping.layers, mobile.mapping, strict=True):
        ours.weight.data, ours.bias.data = theirs.weight * 512**0.5 / ours.rate, theirs.bias / ours.rate
    generator.w_avg = mobile.w_avg
    path = tmp_path_factory.mktemp("nvidia") / "stylegan2-ffhq-config-f.pkl"
    write_tensorflow(path, generator)
    return path


@pytest.fixture
def downloads(config_f, monkeypatch):
    files = {config_f.name: config_f}
    for module in (generators, parts):
        monkeypatch.setattr(
            module, "fetch", lambda s: files[s.filename] if isinstance(s, Download) else fetch(s)
        )
    return files


def changed_rows(before, after):
    return (before.latent != after.latent).any(2)[0].nonzero()[0].tolist()


def test_the_papers_model_applies_its_gain_to_its_rows_once(downloads, shared):
    downloads["modellarge10k.pt"] = shared / "golden/styleflow-authors-layout.pt"
    face = styleflow.load("faces", "paper", device="cpu").from_seed(1)
    edited = face.edit("glasses+=0.4" if face.attributes["glasses"] < 0.5 else "glasses-=0.4")
    assert changed_rows(face, edited) == [2, 3]

    scalars = ("gender", "glasses", "yaw", "pitch", "baldness", "beard", "age", "smile")
    source = torch.tensor([[*face.attributes["light"], *(face.attributes[name] for name in scalars)]])
    target = source.clone()
    target[0, 10] += 2.5 * (edited.edits[0].asked - face.attributes["glasses"])
    flow = load_authors_flow(downloads["modellarge10k.pt"])
    expected = flow.from_noise(flow.to_noise(torch.from_numpy(face.latent[:, 2]), source), target)
    assert np.abs(edited.latent[0, 2] - expected[0].numpy()).max() < 2e-3
    assert face.edit(light="left").edits[0].asked[:2] == pytest.approx((0.828138, -0.180148))


def test_our_flow_serves_nvidias_generator_and_its_real_latents(downloads, shared):
    model = styleflow.load("faces", "stylegan2", device="cpu")
    for name in ("e4e-01223.pt", "projected_w.npz", "sg2latents.pickle"):
        face = model.from_latents(shared / "data/latents" / name)[0]
        assert changed_rows(face, face.edit("yaw+=5", checks=1)) == [0, 1, 2, 3]


def test_a_pti_result_is_edited_with_its_tuned_generator(config_f, tmp_path):
    tuned = load_generator(config_f)
    for parameter in tuned.blocks.parameters():
        parameter.data *= 1.01
    write_pti(tmp_path / "tuned.pt", tuned)
    torch.save(tuned.broadcast(tuned.draw([3], 0.7)), tmp_path / "pivot.pt")
    face = styleflow.load("faces", generator=tmp_path / "tuned.pt", device="cpu").from_latent(
        tmp_path / "pivot.pt"
    )
    assert changed_rows(face, face.edit("age+=10", checks=1)) == [4, 5, 6, 7]


def test_a_latent_of_the_default_model_is_refused_by_another(downloads, tmp_path):
    styleflow.load("faces", device="cpu").from_seed(1).save_latent(tmp_path / "a.npz")
    with pytest.raises(styleflow.StyleFlowError, match="'mobile'"):
        styleflow.load("faces", "stylegan2", device="cpu").from_latent(tmp_path / "a.npz")


def test_fit_turns_a_strangers_checkpoint_into_a_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_tensorflow(tmp_path / "own.pkl", random_stylegan2(channels=(4, 4), z_dim=8, w_dim=8))
    edit = "edit --domain faces --seed 1 --set age+=5 -o a.png"
    assert main(f"{edit} --generator own.pkl".split()) == 1
    assert "styleflow fit" in capsys.readouterr().err
    fit = "fit --domain faces --generator own.pkl -n 60 --epochs 1 --search-pictures 1 -o own"
    assert main(shlex.split(fit)) == 0
    written = (0, 3)  # random weights may well draw nothing that reads as older
    assert main(f"{edit} --model own".split()) in written
    assert main(shlex.split("models convert own.pkl -o own.safetensors")) == 0
    assert main(f"{edit} --model own --generator own.safetensors".split()) in written
    assert main(shlex.split("render --generator own.safetensors --seed 1 -o b.png")) == 0
