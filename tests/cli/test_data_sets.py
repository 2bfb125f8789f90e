"""`sample` as a maker of data sets, and ranges of seeds."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from styleflow_core.editing.changes import Change
from styleflow_core.editing.sample_plans import SamplePlan
from styleflow_core.editing.sampling import Condition
from styleflow_core.training.label_table import read_label_table

pytestmark = pytest.mark.usefixtures("toy")


def table(folder):
    return list(csv.DictReader(Path(folder, "labels.csv").read_text(encoding="utf-8").splitlines()))


def planned(toy, count, *changes):
    plan = SamplePlan.of(toy.domain, list(map(Change.parse, changes)))
    return [tuple(change.value for change in row) for row in plan.conditions(count, seed=0)]


def test_lists_are_crossed_and_each_combination_covers_the_range(toy):
    rows = planned(toy, 24, "hue=red,green,blue", "lit=0,1", "level=0..4")
    assert len({(hue, lit, int(level)) for hue, lit, level in rows}) == 24
    few = planned(toy, 6, "hue=red,green,blue", "lit=0,1", "glow=warm,cold")
    assert [set(Counter(column).values()) for column in zip(*few, strict=True)] == [{2}, {3}, {3}]
    assert planned(toy, 2, "glow=0.1,0.2") == [("0.1,0.2",)] * 2


def test_pairs_differ_in_one_attribute_and_are_labelled_as_measured(run, toy):
    line = "sample --domain toy --set level=-1..1 --set hue=red,blue --pair lit -n 4 --latents -o set"
    assert run(line)[0] == 0
    rows = table("set")
    assert sorted(row["file"] for row in rows) == sorted(path.name for path in Path("set").glob("*.png"))
    assert [(row["asked_lit"], round(float(row["lit"]))) for row in rows] == [("0", 0), ("1", 1)] * 4
    assert (
        [row["hue"] for row in rows]
        == [row["asked_hue"] for row in rows]
        == ["red", "red", "blue", "blue"] * 2
    )
    for first, second in zip(rows[::2], rows[1::2], strict=True):
        assert first["pair_id"] == second["pair_id"] and first["asked_level"] == second["asked_level"]
        before, after = (np.asarray(Image.open(f"set/{row['file']}"), int) for row in (first, second))
        assert np.flatnonzero(np.abs(after - before).max((1, 2)) > 12).tolist() == list(range(8, 16))
        reopened = toy.from_latent(f"set/{second['latent_file']}")
        assert np.array_equal(reopened.image(), after)
        assert float(second["level"]) == pytest.approx(reopened.attributes["level"], abs=1e-3)
    assert len({row["pair_id"] for row in rows}) == 4
    trainable = read_label_table(Path("set/labels.csv").read_bytes(), toy.domain.attributes)
    assert list(trainable.labels) == [attribute.name for attribute in toy.domain.attributes]


def test_a_second_run_adds_its_rows_and_a_table_of_ones_own_is_kept(run):
    for line in ("--set hue=red -n 2", "--set level=10", "--set hue=red -n 2"):
        run(f"sample --domain toy -o set {line}")
    rows = [(row["asked_hue"], row["asked_level"], row["conditions_met"]) for row in table("set")]
    assert rows == [("red", "", "1"), ("red", "", "1"), ("", "10", "0")]
    Path("set/labels.csv").write_text("file,level\na.png,1\n")
    status, _, errors = run("sample --domain toy --seed 9 -o set")
    assert status == 1 and "labels.csv exists" in errors and not Path("set/sample9.png").exists()


def test_a_miss_is_drawn_again(toy):
    def met(tries):
        pictures = toy.sample(12, "level=2.4", "glow=warm", "heading=0..360", tries=tries, truncation=2)
        return [(all(c.on_target for c in each.conditions), each.latent) for each in pictures]

    once, again = met(1), met(4)
    assert sum(hit for hit, _ in once) < sum(hit for hit, _ in again)
    assert all(np.array_equal(w, later) for (hit, w), (_, later) in zip(once, again, strict=True) if hit)


def test_only_a_wide_miss_is_a_failure(toy):
    level, asked = toy.domain.attribute("level"), Change.parse("level=0.4")
    near, wide = (Condition.of(level, asked, [0.0], [reached]) for reached in (0.1, -0.5))
    assert [(each.on_target, each.failed) for each in (near, wide)] == [(False, False), (False, True)]


def test_render_and_edit_take_several_seeds(run, toy):
    run("render --domain toy --seed 2..4,7 -o drawn")
    assert sorted(path.name for path in Path("drawn").iterdir()) == [f"seed{n}.png" for n in (2, 3, 4, 7)]
    assert np.array_equal(Image.open("drawn/seed7.png"), toy.from_seed(7).image())
    run("edit --domain toy --seed 0-1 --set level=1 -o edited")
    assert np.array_equal(Image.open("edited/seed1.png"), toy.from_seed(1).edit(level=1).image())


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("sample --set level=0..11 -o x", "from -10 to 10"),
        ("sample --set hue=red..blue -o x", "is no range"),
        ("sample --set hue=red,pink -o x", "'pink'"),
        ("sample --set glow=1,2,3 -o x", "2 numbers"),
        ("sample --pair level -o x", "level=FIRST,SECOND"),
        ("sample --pair lit --set lit=1 -o x", "both set and paired"),
        ("sample --pair lit -o x.png", "Give a folder"),
        ("render --seed 4..2 -o x", "0..99"),
        ("render --seed 0..4000000000 -o x", "more than"),
        ("render --seed 1,2 -o x.png", "Give a folder"),
        ("edit --seed 1,2 --set lit=1 -o x --save-latent x.npz", "one picture"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(run, tmp_path, line, told):
    status, _, errors = run(f"{line} --domain toy")
    assert status == 1 and errors.count("\n") == 1 and told in errors and not list(tmp_path.iterdir())
