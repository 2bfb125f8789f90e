import json
import shutil
from pathlib import Path

import pytest
import torch
from toy_domain import DOMAIN, read_bands

import styleflow_core as styleflow
from styleflow_core.domain.registry import installed
from styleflow_core.training.fitting import fit
from styleflow_core.training.flow import FlowTraining

STORED = Path(__file__).parents[1] / "stored" / "1"
SETTINGS = {"samples": 200, "flow_training": FlowTraining(epochs=1), "search_pictures": 1}
TWO = DOMAIN.model_copy(
    update={"attribute_functions": dict.fromkeys(("exact", "second"), lambda: read_bands)}
)


def refit(folder, labellers=(), **changes):
    source = styleflow.load(TWO, generator="bands", labellers=labellers, device="cpu")
    return fit(source.parts, folder, **SETTINGS | changes)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    refit(folder)
    added = {part: {"kind": "file", "path": f"{part}.safetensors"} for part in ("trim", "matte")}
    manifest = json.loads((folder / "model.json").read_text()) | added | {"correct": False}
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder


@pytest.fixture
def folder(fitted, tmp_path):
    return shutil.copytree(fitted, tmp_path / "model")


def test_a_rerun_keeps_all_that_the_model_has_gained(folder):
    before = styleflow.load(TWO, folder).parts.manifest
    assert refit(folder).manifest == before


@pytest.mark.parametrize(
    ("changes", "told", "redone"),
    [
        ({"labellers": ["second"]}, "--labeller", {"dataset.json", "flow.safetensors", "layers.json"}),
        ({"flow_training": FlowTraining(epochs=2)}, "--epochs", {"flow.safetensors", "layers.json"}),
        ({"search_pictures": 2}, "--search-pictures", {"layers.json"}),
    ],
)
def test_other_settings_are_refused_or_refit_what_depends_on_them(folder, changes, told, redone):
    before = contents(folder)
    with pytest.raises(styleflow.StyleFlowError, match=f"{told}.*--overwrite"):
        refit(folder, **changes)
    assert contents(folder) == before
    steps = [folder / name for name in ("dataset/dataset.json", "flow.safetensors", "layers.json")]
    written = [step.stat().st_mtime_ns for step in steps]
    with pytest.warns(styleflow.StyleFlowWarning, match="trim"):
        manifest = refit(folder, **changes, overwrite=True).manifest
    assert manifest.trim is None and manifest.matte is not None
    touched = {
        step.name for step, time in zip(steps, written, strict=True) if step.stat().st_mtime_ns != time
    }
    assert redone <= touched and ("flow.safetensors" in touched) == ("flow.safetensors" in redone)
    refit(folder, **changes)


def test_a_data_set_is_not_reused_once_choices_are_reordered(folder):
    reordered = tuple(
        each.model_copy(update={"choices": each.choices[::-1]}) if each.name == "hue" else each
        for each in TWO.attributes
    )
    source = styleflow.load(TWO.model_copy(update={"attributes": reordered}), generator="bands", device="cpu")
    (folder / "flow.safetensors").unlink()
    with pytest.raises(styleflow.StyleFlowError, match=r"dataset .*attributes.*--overwrite"):
        fit(source.parts, folder, **SETTINGS)


def test_a_folder_of_the_first_release_is_judged_by_its_data_set(tmp_path):
    folder = shutil.copytree(STORED / "model", tmp_path / "model")
    with pytest.raises(styleflow.StyleFlowError, match="--samples"):
        refit(folder, samples=400)
    refit(folder)
    assert (folder / "flow.safetensors").read_bytes() == (STORED / "model/flow.safetensors").read_bytes()


@pytest.mark.parametrize("name", ["model.json", "layers.json", "flow.safetensors"])
def test_another_program_s_file_is_neither_used_nor_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(styleflow.StyleFlowError, match="--overwrite"):
        refit(tmp_path)
    assert contents(tmp_path) == {Path(name): b"{}"}


def test_the_authors_flow_serves_a_fit_and_a_layer_search(tmp_path):
    domain = DOMAIN.model_copy(update={"authors_order": ("level", "lit", "glow")})
    source = styleflow.load(domain, generator="bands", device="cpu")
    random, conditions = torch.Generator().manual_seed(0), 4
    tensors = {"chain.1.sqrt_end_time": torch.tensor(1.0)}
    for chain, mean in ((0, source.parts.generator.w_avg), (2, torch.zeros(24))):
        parts = {"weight": torch.zeros(24), "bias": torch.zeros(24), "running_var": torch.ones(24)}
        tensors |= {
            f"chain.{chain}.{k}": v
            for k, v in (parts | {"running_mean": mean, "step": torch.zeros(1)}).items()
        }
    shapes = {
        "_layer.weight": (24, 24),
        "_layer.bias": (24,),
        "_hyper_gate.weight": (24, conditions + 1),
        "_hyper_gate.bias": (24,),
        "_hyper_bias.weight": (24, conditions + 1),
    }
    for name, shape in shapes.items():
        tensors[f"chain.1.odefunc.diffeq.layers.0.{name}"] = 0.1 * torch.randn(shape, generator=random)
    torch.save(tensors, tmp_path / "authors.pt")
    source = styleflow.load(domain, generator="bands", flow=tmp_path / "authors.pt", device="cpu")
    for _ in range(2):
        model = styleflow.Model(fit(source.parts, tmp_path / "model", search_pictures=1, keep_flow=True))
    assert set(model.parts.layer_map.subsets) == {"level", "lit", "glow"}
    assert model.from_seed(0).edit(level=1).edits[0].asked == 1


def test_no_flow_is_trained_on_a_data_set_whose_choices_were_reordered(toy, toy_folder, run, monkeypatch):
    reordered = tuple(
        each.model_copy(update={"choices": each.choices[::-1]}) if each.name == "hue" else each
        for each in toy.domain.attributes
    )
    monkeypatch.setitem(installed().domains, "toy", toy.domain.model_copy(update={"attributes": reordered}))
    status, _, errors = run("train flow --domain toy -o flow.safetensors", toy_folder / "dataset")
    assert status == 1 and "hue" in errors
