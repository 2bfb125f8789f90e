"""The manual's examples, run as written."""

import re
import shlex
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

from styleflow_core.cli.main import main

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(autouse=True)
def in_a_folder_with_a_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(data.astronaut()).save("me.jpg")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_shell_examples():
    commands = [shlex.split(line)[1:] for block in blocks("editing.md", "sh") for line in block.splitlines()]
    assert len(commands) > 5
    for command in commands:
        assert main(command) == 0, command
        assert "-o" not in command or Path(command[command.index("-o") + 1]).exists()


def test_the_python_example():
    (example,) = blocks("python.md", "python")
    exec(example, {})
    assert Image.open("older.jpg").size == (1024, 1024)
    assert Path("smiles.jpg").exists()
