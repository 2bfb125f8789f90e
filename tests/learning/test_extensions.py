"""One plugin adds to another's domain."""

import re
import shutil
from importlib.metadata import EntryPoint
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from temporary_plugins import pip_installed
from toy_examples import ground, write_sides

import styleflow_core as styleflow
from styleflow_core.domain import registry
from styleflow_core.plugin import Extension, hookimpl

PAGE = (Path(__file__).parents[2] / "docs" / "learning.md").read_text(encoding="utf-8")
TUTORIAL = PAGE[PAGE.index("## Sharing it") : PAGE.index("## How it works")].replace("faces", "toy")


@pytest.fixture
def install(toy, monkeypatch):
    """Gives the toy a plugin of its own, and then installs further ones, each with the given extension."""
    plugins = {"toys": SimpleNamespace(styleflow_domains=hookimpl(lambda: [toy.domain]))}
    found, load = registry.entry_points, EntryPoint.load

    def install(**extensions):
        for name, each in extensions.items():
            plugins[name] = SimpleNamespace(styleflow_extensions=hookimpl(lambda *, each=each: [each]))
        registry.installed.cache_clear()

    def entry_points(group):
        return [*found(group=group), *(EntryPoint(name, name, group) for name in plugins)]

    monkeypatch.setattr(registry, "entry_points", entry_points)
    monkeypatch.setattr(EntryPoint, "load", lambda entry: plugins.get(entry.name) or load(entry))
    yield install
    registry.installed.cache_clear()


def test_the_tutorial(install, run, tmp_path):
    *files, commands = re.findall(r"```\w+\n(.*?)```", TUTORIAL, re.DOTALL)
    learn, pip, edit = (line.removeprefix("styleflow ") for line in commands.splitlines())
    for block in files:
        heading, content = block.split("\n", 1)
        path = Path(heading.removeprefix("# "))
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)
    write_sides(tmp_path, names=("with", "without"))
    assert run(learn)[0] == 0 and "Unknown attribute" in run(edit)[2] and pip == "pip install ."
    with pip_installed(tmp_path, tmp_path / "site", "freckles"):
        shutil.rmtree("freckles")
        assert run(edit)[0] == 0 and ground(Image.open("freckled.png")) > 0.2
        assert re.search("freckles .* in the model bands", run("domains")[1])


def test_a_model_and_a_labeller_are_added_after_the_domains_own(install, toy_folder):
    seven = {"seven": lambda: lambda pictures: {"level": [7] * len(pictures)}}
    install(more=Extension(domain="toy", models={"again": toy_folder}, attribute_functions=seven))
    assert styleflow.load("toy", "again", labellers=["seven"]).from_seed(1).attributes["level"] == 7
    assert (
        styleflow.load("toy").name == "bands" and styleflow.load("toy").from_seed(1).attributes["level"] < 7
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"models": {"bands": Path()}}, "'toys' has the model 'bands' too"),
        ({"attribute_functions": {"exact": dict}}, "'toys' has the labeller 'exact' too"),
        ({"learnt": (Path("absent"),)}, "learnt.json does not exist"),
        ({"interface": 2}, "Upgrade StyleFlow"),
    ],
)
def test_a_faulty_extension_is_named_and_left_out(install, run, lesson, fields, message):
    install(odd=Extension(domain="toy", **fields), sound=Extension(domain="toy", learnt=(lesson[0],)))
    status, _, errors = run("edit --domain toy --seed 1 --set rust=1 -o a.png")
    assert status == 0 and "'odd'" in errors and message in errors


def test_two_attributes_of_one_name_give_both_packages_and_serve_neither(install, run, lesson):
    rust = Extension(domain="toy", learnt=(lesson[0],))
    install(first=rust, second=rust)
    status, _, errors = run("edit --domain toy --seed 1 --set rust=1 -o a.png")
    assert status == 1 and "'first' is left out: 'second' has the attribute 'rust' too" in errors
    assert run("edit --domain toy --seed 1 --set lit=1 -o a.png")[0] == 0


def test_an_extension_without_its_domain_says_so(install, run):
    install(lonely=Extension(domain="boats"))
    assert "boats in 'lonely' needs that domain" in run("domains")[2]


def test_a_users_folder_outlives_packages_that_come_and_go(install, run, lesson, tmp_path):
    install(first=Extension(domain="toy", learnt=(lesson[0],)))
    assert [each.name for each in styleflow.load("toy", lesson[0]).domain.added] == ["rust"]
    write_sides(tmp_path, key=lambda image: ground(image, 1))
    assert run("learn moss --domain toy --yes yes --no no -o mine")[0] == 0
    beside = styleflow.load("toy", "mine").from_seed(1).edit(moss=0)
    install(first=Extension(domain="toy"))
    alone = styleflow.load("toy", "mine").from_seed(1).edit(moss=0)
    assert np.array_equal(beside.latent, alone.latent) and alone.edits[0].on_target
    assert "rust" in beside.attributes and "rust" not in alone.attributes
