"""`evaluate --photos`, on the toy domain."""

import json
from pathlib import Path

import pytest
import torch
from PIL import Image
from toy_domain import untrained_backbone

from styleflow_core.domain.registry import installed
from styleflow_core.evaluation import oddness, on_photos
from styleflow_core.evaluation.photo_report import Outcome, PhotoScores

EDITS = {"up": ("level+=1",), "paint": ("hue=red", "hue=blue"), "switch": ("lit=1", "lit=0")}


@pytest.fixture
def untrained(monkeypatch):
    monkeypatch.setattr(oddness, "build_backbone", lambda _, size, **__: untrained_backbone("resnet18", size))


def test_photos_are_scored_by_edit_and_by_group_and_a_rerun_edits_nothing(toy, run, monkeypatch, untrained):
    domains = installed().domains
    monkeypatch.setitem(domains, "toy", domains["toy"].model_copy(update={"photo_edits": EDITS}))
    Path("in").mkdir()
    for seed in range(2):
        toy.from_seed(seed).save(f"in/{seed}.png")
    Path("in/broken.png").write_bytes(b"no picture")
    Path("groups.csv").write_text("file,kind,size\n0.png,plain,3\n1,fancy,4\n")
    line = "evaluate --domain toy --photos in --groups groups.csv -o out"
    status, printed, _ = run(line)
    report = json.loads(Path("out/photos.json").read_text())
    assert status == 0 and "up: 2 edits" in printed
    assert list(report["skipped"]) == ["broken"]
    assert list(report["groups"]) == ["all", "kind: fancy", "kind: plain"]
    assert report["edits"]["up"]["delivered"] == pytest.approx(1, abs=0.2)
    assert set(report["edits"]) == {*EDITS, "in a row"}
    assert Image.open("out/sheets/paint-1.jpg").width > 4 * toy.from_seed(0).image().width
    monkeypatch.setattr(on_photos, "from_photo", None)
    assert run(line)[:2] == (0, printed)


def test_one_photo_is_too_few(toy, run):
    toy.from_seed(0).save("a.png")
    status, _, errors = run("evaluate --domain toy --photos a.png -o out")
    assert status == 1 and "two photos" in errors


def test_oddness_rises_for_a_patch_that_no_real_picture_has(untrained):
    ramps = {str(n): torch.linspace(-0.2 * n, 0.5, 308).expand(1, 3, 308, 308) for n in range(3)}
    judge, torn = oddness.Oddness(ramps), ramps["1"].clone()
    torn[..., 100:140, 100:140] = (torch.arange(40) // 3 % 2) * 2.0 - 1
    before = judge.distances(ramps["1"], "1")
    assert judge.rise(before, judge.distances(torn, "1")) > 0.05 > judge.rise(before, before)


def test_scores_count_each_kind_of_failure():
    good = Outcome(changes=(), delivered=1, reported=1, oddness=0.05, distance=0.3, outside=0)
    flaws = ({}, {"oddness": 0.3}, {"distance": 0.7}, {"distance": 0.8, "outside": 0.1, "oddness": 0.2})
    scores = PhotoScores.of([good.model_copy(update=flaw) for flaw in flaws], 0.6)
    assert (scores.not_odd, scores.same, scores.rest_unchanged) == (0.5, 0.5, 0.75)
