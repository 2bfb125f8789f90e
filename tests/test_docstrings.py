"""The examples in docstrings."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import styleflow_core as styleflow

ROOT = Path(styleflow.__file__).parent
MODULES = [
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
    for path in sorted(ROOT.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(toy, name):
    results = doctest.testmod(import_module(name), extraglobs={"styleflow": styleflow})
    assert results.attempted and not results.failed
