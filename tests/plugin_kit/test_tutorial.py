"""Follow docs/plugins.md, taking every file and command from its code blocks."""

import re
import shutil
from pathlib import Path

import pytest
import torch
from PIL import Image
from temporary_plugins import forget, pip_installed

from styleflow_core import plugin

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")


def blocks(start, end):
    return re.findall(r"```\w+\n(.*?)```", PAGE[PAGE.index(start) : PAGE.index(end)], re.DOTALL)


*FILES, COMMANDS = blocks("## Tutorial", "### With labelled")
INSTALL, FIT, EDIT, CHECK = (line.removeprefix("styleflow ") for line in COMMANDS.splitlines())


@pytest.fixture
def skies(tmp_path, monkeypatch, run):
    for block in FILES:
        heading, content = block.split("\n", 1)
        path = tmp_path / "source" / heading.removeprefix("# ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    assert INSTALL == "pip install -e ."
    with pip_installed(tmp_path / "source", tmp_path / "site", "skies"):
        monkeypatch.chdir(tmp_path / "site")  # what is written here is installed, as it is with -e
        yield


def succeed(run, *line):
    status, output, errors = run(*line)
    assert status == 0, output + errors


def assert_low_horizon_at_sunset(path):
    picture = Image.open(path).convert("RGB")
    ground = sum(picture.getpixel((0, y))[1] < 96 for y in range(32)) / 32
    red, _, blue = picture.getpixel((0, 0))
    assert ground == pytest.approx(0.3, abs=0.1) and red > blue


def test_the_tutorial_is_under_fifty_lines():
    typed = [line for block in FILES for line in block.splitlines()[1:] if line] + COMMANDS.splitlines()
    assert len(typed) < 50


def test_from_a_function_to_an_edit(skies, run):
    assert "styleflow fit" in run(EDIT)[2]
    for line in (FIT, EDIT, CHECK):
        succeed(run, line)
    assert_low_horizon_at_sunset("sky.png")


def test_from_labelled_pictures_to_an_edit(skies, run):
    from skies.parts import Skies, read

    table, declaration, maker, train = blocks("### With labelled", "### With a StyleGAN")
    generator = Skies()
    pictures = generator.synthesize(generator.broadcast(generator.draw(list(range(100, 300)), 1)))
    labels, rows = read(pictures), table.splitlines()[:1]
    Path("photos").mkdir()
    for index, picture in enumerate(pictures):
        plugin.to_image(picture).save(f"photos/{index}.png")
        sunset = "yes" if labels["sunset"][index] > 0.5 else "no"
        rows.append(f"{index}.png,{labels['horizon'][index]:.2f},{sunset}")
    Path("photos/labels.csv").write_text("\n".join(rows))
    init, parts = Path("skies/__init__.py"), Path("skies/parts.py")
    init.write_text(re.sub(r" *attribute_functions=.*\n", declaration, init.read_text()))
    parts.write_text(parts.read_text() + maker)
    shutil.rmtree("skies/__pycache__")
    forget("skies")

    torch.manual_seed(0)
    small = "--no-pretrained --backbone test_resnet --size 32 --enlarge 1 --jitter 0 --learning-rate 0.005"
    succeed(run, train.removeprefix("styleflow "), *small.split())
    succeed(run, FIT, "--samples", 1000, "--epochs", 80, "--search-pictures", 2)
    succeed(run, EDIT)
    assert_low_horizon_at_sunset("sky.png")


def test_the_reference_is_complete():
    section = PAGE[PAGE.index("## Public names") : PAGE.index("## Checks")]
    for name in plugin.__all__:
        assert f"`{name}`" in section and hasattr(plugin, name)
    for field in plugin.Domain.model_fields:
        assert f"`{field}`" in PAGE
