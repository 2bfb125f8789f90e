import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_domain import ROW_OF

from styleflow_core import StyleFlowError, load
from styleflow_core.domain.declaration import Implication
from styleflow_core.editing.changes import Change
from styleflow_core.editing.editor import EditOptions, Editor
from styleflow_core.editing.readings import ReadingsOf

SEEDS = range(8)


def test_the_search_finds_the_one_row_that_draws_each_attribute(toy):
    assert {name: subset.rows for name, subset in toy.parts.layer_map.subsets.items()} == {
        name: (row,) for name, row in ROW_OF.items()
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", ["accurate", "fast"])
def test_edits_of_every_kind_land_and_hold_each_other(toy, seed, mode):
    start = toy.from_seed(seed)
    end = start.edit("heading+=50", level=1, lit="bright", hue="green", glow="warm", mode=mode)
    found = end.attributes
    assert found["level"] == pytest.approx(1, abs=0.1)
    assert found["lit"] > 0.9
    assert found["hue"] == "green"
    assert (found["heading"] - start.attributes["heading"]) % 360 == pytest.approx(50, abs=6)
    assert found["glow"] == pytest.approx((0.8, -0.8), abs=0.1)
    assert [edit.on_target for edit in end.edits] == [True] * 5
    assert np.array_equal(end.latent[0, 5], start.latent[0, 5])


def test_an_edit_to_the_current_value_changes_nothing(toy):
    start = toy.from_seed(3)
    same = start.edit(**{name: value for name, value in start.attributes.items() if name != "hue"}).shift(
        level=0
    )
    assert np.array_equal(same.latent, start.latent)


def test_a_relative_step_within_the_tolerance_is_still_taken(toy):
    start = toy.from_seed(3)
    assert start.shift(level=0.05).attributes["level"] - start.attributes["level"] == pytest.approx(
        0.05, abs=0.02
    )


def test_a_target_beyond_the_data_is_reported_and_not_chased(toy):
    (edit,) = toy.from_seed(0).edit(level=10).edits
    assert not edit.on_target
    assert "out of reach" in str(edit)
    assert 1 < edit.reached < 6


def test_correction_makes_up_for_a_wrong_gain(toy):
    subsets = toy.parts.layer_map.subsets
    subsets["level"] = subsets["level"].model_copy(update={"gain": 0.5})
    start = toy.from_seed(1)
    assert start.edit("level+=1", checks=1).edits[0].delivered < 0.6
    assert start.edit("level+=1").edits[0].delivered > 0.9


def test_an_attribute_that_an_edit_disturbs_is_put_back(toy):
    exact = toy.parts.attribute_function.functions[0]
    toy.parts.attribute_function.functions[0] = lambda x: (
        exact(x) | {"glow": exact(x)["glow"] + 0.9 * exact(x)["level"][:, None]}
    )
    start = toy.from_seed(1)
    drift = [
        np.linalg.norm(
            np.subtract(start.edit("level+=1", checks=checks).attributes["glow"], start.attributes["glow"])
        )
        for checks in (1, 6)
    ]
    assert drift[0] > 1
    assert drift[1] < 0.21


def test_chosen_rows_replace_the_layer_map(toy):
    start = toy.from_seed(2)
    changed = (start.edit(level=1.2, rows=[0, 5]).latent != start.latent).any(2)[0]
    assert changed.tolist() == [True, False, False, False, False, True]
    assert np.array_equal(start.edit(level=1.2, rows="0-1").latent, start.edit(level=1.2, rows=[0, 1]).latent)
    with pytest.raises(StyleFlowError, match="rows 0 to 5"):
        start.edit(level=1, rows=[6])


def test_equal_rows_are_solved_once(toy):
    cnf, solved = toy.parts.flow.cnf, []
    cnf.field.register_forward_hook(lambda module, inputs, output: solved.append(len(output)))
    toy.from_seed(2).edit(level=1.2, rows=range(6), checks=1)
    assert set(solved) == {1}


def test_an_implication_adds_goals(toy):
    rule = Implication(when="level", above=1, then={"lit": 0})
    editor = Editor(
        toy.domain.model_copy(update={"implications": (rule,)}), toy.parts.flow, toy.parts.layer_map
    )
    assert editor.with_implied({"level": [2]}, {"lit": [1]}) == {"level": [2], "lit": [0]}
    assert editor.with_implied({"level": [0]}, {"lit": [1]}) == {"level": [0]}


def test_samples_meet_their_conditions_and_differ(toy):
    pictures = list(toy.sample(12, lit=0, hue="blue", level=-0.5, seed=4))
    for picture in pictures:
        assert picture.attributes["lit"] < 0.1
        assert picture.attributes["hue"] == "blue"
        assert picture.attributes["level"] == pytest.approx(-0.5, abs=0.2)
    assert torch.tensor([picture.attributes["glow"] for picture in pictures]).std(0).min() > 0.2
    assert np.array_equal(
        next(toy.sample(1, lit=0, hue="blue", level=-0.5, seed=4)).latent, pictures[0].latent
    )


@pytest.mark.parametrize(
    ("text", "value", "relative"),
    [("a=-3", "-3", False), ("a += 3", "3", True), ("a-=3", "-3", True), ("a-=-3", "3", True)],
)
def test_changes_are_read_as_the_shell_writes_them(text, value, relative):
    change = Change.parse(text)
    assert change == Change(name="a", value=value, relative=relative) == Change.parse(str(change))


def test_many_extreme_edits_in_a_row_stop_short_of_breaking(toy):
    picture = toy.from_seed(0)
    for _ in range(4):
        picture = picture.edit(level=10, glow=(9, -9), rows=range(6), checks=1)
    assert toy.parts.flow.mahalanobis(torch.from_numpy(picture.latent[0])) < 9
    assert picture.attributes["level"] > 2


def test_an_edit_that_gets_no_response_is_not_made(toy):
    start = toy.from_seed(0)
    stuck = start.edit("level+=1", rows=[5])
    assert np.array_equal(stuck.latent, start.latent)
    assert not stuck.edits[0].on_target


def test_the_full_picture_overrules_a_preview_that_reads_low(toy):
    start = toy.from_seed(0)
    exact = toy.parts.readings_of.render
    readings_of = ReadingsOf(exact, lambda ws: {**exact(ws), "level": [0.6 * exact(ws)["level"][0]]})
    end = toy.parts.editor.apply(
        start.state.latent_state, Change.parse("level+=0.6"), readings_of, EditOptions()
    )
    assert end.readings == exact(end.ws)
    assert end.edits[0].reached == pytest.approx(end.edits[0].asked, abs=0.15)


def test_changing_one_attribute_twice_is_changing_it_once(toy):
    start = toy.from_seed(0)
    twice = start.edit(level=2).edit(level=0.5)
    assert np.array_equal(twice.latent, start.edit(level=0.5).latent)
    assert [edit.before for edit in twice.edits] == pytest.approx([start.attributes["level"], 2], abs=0.1)
    assert np.array_equal(start.shift(level=1).edit(level=start.attributes["level"]).latent, start.latent)


def test_a_small_change_lands_nearer_than_its_tolerance(toy):
    subsets = toy.parts.layer_map.subsets
    subsets["level"] = subsets["level"].model_copy(update={"gain": 0.7})  # 0.075 short at the first attempt
    (edit,) = toy.from_seed(1).shift(level=0.25).edits
    assert edit.reached == pytest.approx(edit.asked, abs=0.05)


def test_an_end_tolerance_takes_an_edit_nearer_the_end(toy, toy_folder):
    strict = [
        a.model_copy(update={"end_tolerance": 0.004}) if a.name == "lit" else a for a in toy.domain.attributes
    ]
    models = toy, load(toy.domain.model_copy(update={"attributes": tuple(strict)}), toy_folder, device="cpu")
    for model in models:  # so that the first attempt does not overshoot
        subsets = model.parts.layer_map.falling
        subsets["lit"] = subsets["lit"].model_copy(update={"gain": 0.6})
    bright = [seed for seed in SEEDS if toy.from_seed(seed).attributes["lit"] > 0.5]
    usual, nearer = (
        max(model.from_seed(seed).edit(lit=0).attributes["lit"] for seed in bright) for model in models
    )
    assert nearer <= 0.004 < usual


def level_edit(toy, seed, earlier=(), **update):
    editor = Editor(toy.domain.model_copy(update=update), toy.parts.flow, toy.parts.layer_map)
    state = toy.from_seed(seed).edit(level=0, lit=0, hue="red").state.latent_state
    state = replace(
        state, previous=None, edits=tuple(edit for edit in state.edits if edit.change.name in earlier)
    )
    return editor.apply(state, Change.parse("level=1.5"), toy.parts.readings_of, EditOptions())


def test_a_hint_gives_way_to_an_earlier_edit_and_to_a_rule_that_holds(toy):
    hint = Implication(when="level", above=1, then={"lit": 1}, hint=True)
    rule = Implication(when="hue", among=("red",), then={"lit": 0})
    assert level_edit(toy, 1, implications=(hint,)).readings["lit"][0] > 0.9
    assert level_edit(toy, 1, earlier=("lit",), implications=(hint,)).readings["lit"][0] < 0.1
    assert level_edit(toy, 1, implications=(hint, rule)).readings["lit"][0] < 0.1


def test_an_edit_follows_through_once_it_has_arrived(toy):
    start = toy.from_seed(1).edit(lit=0).state.latent_state
    start = replace(start, edits=(), previous=None)

    def distance(share):
        flow = copy.copy(toy.parts.flow)
        flow.attributes = {
            **flow.attributes,
            "lit": flow.attributes["lit"].model_copy(update={"follow_through": share}),
        }
        editor = Editor(toy.domain, flow, toy.parts.layer_map)
        end = editor.apply(start, Change.parse("lit=1"), toy.parts.readings_of, EditOptions())
        assert end.edits[-1].on_target
        return (end.ws - start.ws).norm().item()

    assert distance(0.2) / distance(0) == pytest.approx(1.2, abs=0.08)
