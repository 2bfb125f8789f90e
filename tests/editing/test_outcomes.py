import pytest
from toy_domain import DOMAIN

from styleflow_core.editing.changes import Change, Edit


def outcome(name, before, goal, reached):
    return Edit.measured(DOMAIN.attribute(name), Change.of(name, 0), before, goal, reached)


@pytest.mark.parametrize(
    ("name", "before", "goal", "reached", "delivered", "words", "failed"),
    [
        ("level", [0], [2], [0.2], 0.1, "fell short, at 10%", True),
        ("level", [0], [2], [-1], -0.5, "fell short, at 0%", True),
        ("level", [0], [0.18], [0], 0, "fell short", True),
        ("level", [0], [2], [1.2], 0.6, "fell short, at 60%", False),
        ("level", [0], [-2], [-4], 2, "went too far", False),
        ("heading", [350], [10], [30], 2, "went too far", False),
        ("heading", [0], [180], [340], 1 / 9, "fell short", True),
        ("glow", [0, 0], [1, 0], [2, 0.3], 2, "went too far", False),
        ("hue", [0, 1, 0], [1, 0, 0], [0, 0, 1], 0, "fell short", True),
    ],
)
def test_a_miss_is_told_by_its_side(name, before, goal, reached, delivered, words, failed):
    edit = outcome(name, before, goal, reached)
    assert (edit.on_target, edit.failed, edit.delivered) == (False, failed, pytest.approx(delivered))
    assert words in str(edit)


def test_the_asked_choice_is_on_target_however_narrowly_it_leads():
    edit = outcome("hue", [0.1, 0.9, 0], [1, 0, 0], [0.4, 0.3, 0.3])
    assert not edit.failed and str(edit) == "hue: was green, asked red, reached red"
