"""What `learn` cannot use, it refuses in one line, and writes no model."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from toy_examples import drawn, write_sides

from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowWarning
from styleflow_core.plugin import Binary
from styleflow_core.training.learning import lesson
from styleflow_core.training.learning.head_fitting import Legibility, require_legible

LEARN = "learn rust --domain toy --yes yes --no no -o out"


@pytest.fixture
def refusal(toy, run, monkeypatch):
    def refusal(line=LEARN, last_step="fit_head"):
        """The error, which must come before that step."""
        monkeypatch.setattr(lesson, last_step, lambda *_: pytest.fail("the work went on"))
        status, output, errors = run(line)
        assert (status, output) == (1, "") and errors.count("\n") == 1, errors
        assert not Path("out").exists()
        return errors

    write_sides(Path())
    return refusal


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rust", "lit", "has lit already"),
        ("rust", "height", "has height already"),
        ("rust", "../Rust", "cannot be an attribute's name"),
        ("rust", "rust moss", "Give one name"),
        ("--no no", "", "both --yes and --no"),
        ("--no no", "--no absent", "absent is not a folder"),
        ("--no no", "--no .", "holds no pictures"),
        ("--no no", "--no yes", "the same picture"),
        ("-o out", "-o yes/0.png", "is not a folder"),
    ],
)
def test_a_mistake_in_the_command(refusal, old, new, message):
    assert message in refusal(LEARN.replace(old, new))


def test_a_fitted_model_is_no_output(refusal, toy_folder):
    shutil.copytree(toy_folder, "fitted")
    assert "holds a fitted model" in refusal(LEARN.replace("out", "fitted --overwrite"))


def test_the_same_picture_in_another_format_on_both_sides(refusal):
    Image.open("yes/3.png").save("no/copy.bmp")
    assert "are the same picture" in refusal()


def test_copies_do_not_count(refusal):
    for index in range(5):
        shutil.copyfile("no/11.png", f"no/{index}.png")
    assert "Only 7 different" in refusal()


def test_a_damaged_picture_is_named(refusal):
    Path("no/4.png").write_bytes(b"not a picture")
    assert "4.png" in refusal()


def test_no_subject_in_half_of_them(refusal, toy):
    installed().domains["toy"] = toy.domain.model_copy(update={"framer": lambda: lambda photo: []})
    assert "No subject was found in half" in refusal()


@pytest.mark.parametrize(
    ("header", "cell", "message"),
    [
        ("file,other", lambda index: index, "rust"),
        ("file,rust", lambda index: 7, "Every picture has rust 7"),
        ("file,rust", lambda index: f"word{index}", "Use from 2 to 12"),
        ("file,rust", lambda index: index or "many", "line 2"),
        ("file,rust", lambda index: "yes" if index < 3 else "no", "Only 3 different"),
    ],
)
def test_a_faulty_table(refusal, header, cell, message):
    rows = [f"{file.as_posix()},{cell(index)}" for index, file in enumerate(sorted(Path().glob("*/*.png")))]
    Path("labels.csv").write_text("\n".join([header, *rows]))
    assert message in refusal("learn rust --domain toy --labels labels.csv -o out")


def test_examples_that_do_not_separate(refusal):
    for index, image in enumerate(drawn(range(500, 524))):
        image.save(f"{('yes', 'no')[index % 2]}/{index // 2}.png")
    assert "do not separate" in refusal(last_step="find_directions")


def test_a_difference_that_the_generator_cannot_draw(refusal):
    for index, image in enumerate(drawn(range(500, 524))):
        pixels = np.array(image)
        if index % 2:
            pixels[:, ::4] = 255 - pixels[:, ::4]  # its bands have no upright stripes
        Image.fromarray(pixels).save(f"{('no', 'yes')[index % 2]}/{index // 2}.png")
    assert "cannot draw rust" in refusal(last_step="train_flow")


def test_a_doubtful_reading_is_warned_of():
    with pytest.warns(StyleFlowWarning, match="68% of the time.*something else"):
        require_legible([Legibility(Binary(name="rust"), 40, 0.5, 0.68, 0.3, 3)])
