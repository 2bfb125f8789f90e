import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from toy_domain import DOMAIN, ROW_OF, read_bands, untrained_backbone

import styleflow_core as styleflow
from styleflow_core.domain.layer_map import LayerMap
from styleflow_core.domain.registry import installed
from styleflow_core.editing.methods import BASELINES
from styleflow_core.evaluation import baseline_fitting
from styleflow_core.evaluation.judges import Judge
from styleflow_core.evaluation.report import Report
from styleflow_core.evaluation.trial import Trial
from styleflow_core.projection import perceptual
from styleflow_core.training.loop import seeded

JUDGED = DOMAIN.model_copy(
    update={"attribute_functions": {"exact": lambda: read_bands, "twin": lambda: read_bands}}
)
SMALL = {"judge": "twin", "seeds": 8, "ablation_seeds": 6, "samples": 400, "search_pictures": 2}


@pytest.fixture(scope="module")
def evaluated(toy_folder, tmp_path_factory):
    """The toy model's evaluation, and a copy of the model that has the rivals from it."""
    folder = tmp_path_factory.mktemp("evaluated")
    shutil.copytree(toy_folder, folder / "model")
    with pytest.MonkeyPatch.context() as patch, seeded(0):
        patch.setattr(perceptual, "build_backbone", untrained_backbone)
        quick = baseline_fitting.PUBLISHED_TRAINING.model_copy(
            update={"batch": 100, "learning_rate": 1e-2, "layers": 2, "solver_steps": 2}
        )
        patch.setattr(baseline_fitting, "PUBLISHED_TRAINING", quick)
        model = styleflow.load(JUDGED, folder / "model", device="cpu")
        report = styleflow.evaluate(model, folder / "out", **SMALL)
    shutil.copytree(folder / "out/rivals", folder / "model/rivals")
    return model, folder, report


def test_every_kind_of_attribute_is_scored_at_the_same_change(evaluated):
    _, folder, report = evaluated
    assert Report.read(folder / "out/report.json").methods.keys() == {"default", *BASELINES}
    assert list(report.methods["default"]) == [*ROW_OF, "in a row"]
    for edit in ROW_OF:
        ours, theirs = report.methods["default"][edit], report.methods["image2stylegan"][edit]
        assert ours.delivered.value == pytest.approx(1, abs=0.2), edit
        assert theirs.delivered.value == pytest.approx(ours.delivered.value, abs=0.12), edit
        assert ours.distance.low < ours.distance.value < ours.distance.high
        assert ours.drift.value < 0.05  # each band has a row of its own
    level = {(v.measure, v.rival): v for v in report.verdicts if v.edit == "level"}
    assert level["error", "image2stylegan"].count == 8
    assert report.methods["default"]["level"].inconsistency.value < 0.1


def test_the_ablations_show_what_rows_are_for(evaluated):
    report = evaluated[2]
    for edit in ROW_OF:
        assert (
            report.ablations["all-rows"][edit].drift.value
            > 0.05
            > report.ablations["uncorrected"][edit].drift.value
        )
    assert report.ablations["single"]["level"].count == 6
    turning, rising = (report.geometry["uncorrected"][edit] for edit in ("heading", "level"))
    assert turning.bend.value > 2 * rising.bend.value  # an angle goes round a circle
    assert turning.angle.value > 2 * rising.angle.value


def test_rivals_find_their_rows(evaluated):
    subsets = LayerMap.read(evaluated[1] / "out/rivals/interfacegan.json").subsets
    assert all(row in subsets[name].rows and len(subsets[name].rows) < 3 for name, row in ROW_OF.items())


def test_it_resumes_and_refuses_other_settings(evaluated, tmp_path, monkeypatch):
    model, folder, report = evaluated
    shutil.copytree(folder / "out", tmp_path / "out")
    (tmp_path / "out/records/10007.json").unlink()
    measured, of_default = [], Trial.of_default
    monkeypatch.setattr(Trial, "of_default", lambda trial: measured.append(trial.seed) or of_default(trial))
    assert styleflow.evaluate(model, tmp_path / "out", **SMALL) == report
    assert measured == [10007]
    with pytest.raises(styleflow.StyleFlowError, match="other settings"):
        styleflow.evaluate(model, tmp_path / "out", **SMALL | {"judge": None})


def test_judges_are_joined_and_what_none_reads_is_named(toy_folder):
    functions = {
        "exact": lambda: read_bands,
        "first": lambda: lambda x: {"level": 2 * read_bands(x)["level"]},
        "second": lambda: lambda x: {name: read_bands(x)[name] for name in ("level", "lit", "hue")},
    }
    model = styleflow.load(
        DOMAIN.model_copy(update={"attribute_functions": functions}), toy_folder, device="cpu"
    )
    judge, name, _ = Judge.of(model.parts, ["first", "second"])
    assert name == "first, then second, then the steering network for heading, glow"
    picture = model.parts.preview(model.from_seed(1).state.ws[None])
    assert judge(picture)["level"] == 2 * model.parts.attribute_function(picture)["level"]


def test_a_rival_edits_from_python_and_the_shell(evaluated, run, monkeypatch):
    model, folder, _ = evaluated
    starts = [model.from_seed(seed) for seed in (1, 2)]
    ends = [start.edit("level+=0.5", method="interfacegan") for start in starts]
    steps = [end.latent - start.latent for start, end in zip(starts, ends, strict=True)]
    assert np.allclose(*steps, atol=1e-5)  # one direction, whatever the picture
    assert ends[0].attributes["level"] - starts[0].attributes["level"] == pytest.approx(0.5, abs=0.1)
    monkeypatch.setitem(installed().domains, "toy", DOMAIN)
    line = "edit --domain toy --seed 1 --set level+=0.5 -o a.png --save-latent a.npz --method interfacegan --model"
    assert run(line, folder / "model")[0] == 0
    assert np.allclose(np.load("a.npz")["w"], ends[0].latent)


def test_the_command_keeps_a_plugins_text_as_text(evaluated, toy, run, monkeypatch):
    title = "<script>alert(1)</script>"
    domain = toy.domain.model_copy(update={"evaluation_edits": {title: ("height+=0.5",)}})
    monkeypatch.setitem(installed().domains, "toy", domain)
    line = "evaluate --domain toy -o out --seeds 5 --ablation-seeds 0 --rival ganspace --search-pictures 1 --data"
    status, output, _ = run(line, evaluated[1] / "out/dataset")
    assert status == 0 and "against GANSpace" in output
    with open("out/report.json") as report, open("out/report.html") as file:  # noqa: PTH123
        assert list(json.load(report)["methods"]["ganspace"]) == [title]
        page = file.read()
    assert "&lt;script&gt;" in page and "<script" not in page
    assert "also scored them" in page and "data:image/jpeg" in page and "<svg" in page


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("edit --seed 1 --set level=1 -o a.png --method stylerig", "Unknown method"),
        ("edit --seed 1 --set level=1 -o a.png --method ganspace", "train rivals"),
        ("evaluate -o out --rival stylerig", "Unknown rival"),
        ("evaluate -o out --judge exact", "cannot judge"),
        ("evaluate -o out --judge absent.safetensors", "does not exist"),
        ("evaluate -o out --first-seed 999999", "training data"),
        ("train rivals absent", "does not exist"),
    ],
)
def test_mistakes_are_named(toy, run, line, complaint):
    status, _, errors = run(f"{line} --domain toy")
    assert status == 1 and complaint in errors


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("evaluate --data", "report.json"),
        ("evaluate --data", "report.html"),
        ("train rivals --rival ganspace", "ganspace.json"),
        ("train rivals --rival ganspace", "ganspace.safetensors"),
    ],
)
def test_another_programs_file_is_not_replaced(toy, toy_folder, run, line, target):
    Path(target).write_text("theirs")
    status, _, errors = run(line, toy_folder / "dataset", "--domain", "toy", "-o", ".")
    assert status == 1 and target in errors and Path(target).read_text() == "theirs"
