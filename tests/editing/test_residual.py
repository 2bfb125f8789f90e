import json
import shutil
from contextlib import nullcontext

import numpy as np
import pytest
from toy_domain import DOMAIN, read_bands, untrained_backbone

import styleflow_core as styleflow
from styleflow_core.editing.residual import Residual
from styleflow_core.projection import perceptual
from styleflow_core.training.fitting import fit_flow, fit_residual
from styleflow_core.training.flow import FlowTraining
from styleflow_core.training.loop import seeded


def read_entangled(pictures):
    """Raising the level raises the glow, which only the glow's own row can take back."""
    readings = read_bands(pictures)
    return readings | {"glow": readings["glow"] + 0.4 * readings["level"][:, None]}


ENTANGLED = DOMAIN.model_copy(update={"attribute_functions": {"entangled": lambda: read_entangled}})


@pytest.fixture(scope="module")
def folder(toy_folder, tmp_path_factory):
    """The toy model, with a trim for its level."""
    folder = shutil.copytree(toy_folder, tmp_path_factory.mktemp("trimmed") / "model")
    with pytest.MonkeyPatch.context() as patch, seeded(0):
        patch.setattr(perceptual, "build_backbone", untrained_backbone)
        fit_residual(
            styleflow.load(ENTANGLED, folder, device="cpu").parts,
            folder / "trim.safetensors",
            ["height"],
            400,
        )
    manifest = json.loads((folder / "model.json").read_text())
    manifest["trim"] = {"kind": "file", "path": "trim.safetensors"}
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


def glow_drift(model, step):
    starts = [model.from_seed(seed) for seed in range(6)]
    ends = [start.shift(level=step) for start in starts]
    assert all(end.edits[0].delivered > 0.85 for end in ends)
    glows = [[picture.attributes["glow"] for picture in pictures] for pictures in (starts, ends)]
    return np.linalg.norm(np.subtract(*glows), axis=1).mean()


@pytest.mark.parametrize("step", [0.8, -0.8])
def test_the_residual_takes_back_what_an_edit_drags_along(folder, toy_folder, step):
    with_residual, plain = (styleflow.load(ENTANGLED, each, device="cpu") for each in (folder, toy_folder))
    assert glow_drift(plain, step) > 0.4
    assert glow_drift(with_residual, step) < 0.15


@pytest.mark.parametrize("options", [{"lit": 1}, {"level": 1, "rows": [0]}])
def test_other_attributes_and_chosen_rows_are_not_trimmed(folder, toy_folder, options):
    with_residual, plain = (
        styleflow.load(DOMAIN, each, device="cpu").from_seed(1) for each in (folder, toy_folder)
    )
    assert np.array_equal(
        with_residual.edit(**options, checks=1).latent, plain.edit(**options, checks=1).latent
    )


def test_a_sweep_is_trimmed_between_its_knots_too(folder):
    start = styleflow.load(ENTANGLED, folder, device="cpu").from_seed(1)
    level = start.attributes["level"]
    glows = np.array([each.attributes["glow"] for each in start.sweep("level", [level, level + 1], 9)])
    assert np.abs(glows - glows[0]).max() < 0.15


@pytest.mark.parametrize("samples", [200, 3000], ids=["other data", "the same data"])
def test_a_trim_belongs_to_its_flow(folder, tmp_path, samples):
    other = shutil.copytree(folder, tmp_path / "model")
    description = json.loads((other / "dataset/dataset.json").read_text())
    (other / "dataset/dataset.json").write_text(json.dumps(description | {"samples": samples}))
    model = styleflow.load(DOMAIN, other, device="cpu")
    fit_flow(
        DOMAIN, other / "dataset", other / "flow.safetensors", FlowTraining(epochs=1), model.parts.device
    )
    with pytest.raises(styleflow.StyleFlowError, match="train trim"):
        model.from_seed(0).edit(level=1)
    brought = styleflow.load(DOMAIN, folder, flow=other / "flow.safetensors", device="cpu")
    assert brought.from_seed(0).edit(level=1).edits[0].on_target


@pytest.mark.parametrize(("name", "fits"), [("level", False), ("lit", True)])
def test_a_trim_belongs_to_the_rows_of_its_attributes(folder, tmp_path, name, fits):
    other = shutil.copytree(folder, tmp_path / "model")
    layers = json.loads((other / "layers.json").read_text())
    layers["subsets"][name]["rows"] = [0, 1, 5]
    (other / "layers.json").write_text(json.dumps(layers))
    with nullcontext() if fits else pytest.raises(styleflow.StyleFlowError, match="train trim"):
        assert styleflow.load(DOMAIN, other, device="cpu").parts.editor.residual


def test_the_command_adds_every_kind_of_attribute_and_keeps_the_rest(toy, folder, run, tmp_path):
    shutil.copy(folder / "trim.safetensors", tmp_path)
    assert run("train trim --domain toy --edits 8 -o trim.safetensors")[0] == 0
    earlier, later = (
        Residual.load(each / "trim.safetensors", toy.parts.flow, toy.parts.layer_map, toy.parts.signature)
        for each in (folder, tmp_path)
    )
    assert list(later.settings.attributes) == list(toy.parts.flow.attributes)
    assert earlier.parts[0].moves.equal(later.parts[0].moves)
    assert all(part.moves.isfinite().all() and part.moves.any() for part in later.parts)


def test_a_labeller_without_gradients_is_named(toy, tmp_path):
    toy.parts.attribute_function.functions[0] = lambda pictures: read_bands(pictures.detach())
    with pytest.raises(styleflow.StyleFlowError, match="no gradient for level"):
        fit_residual(toy.parts, tmp_path / "trim.safetensors", [], 8)
