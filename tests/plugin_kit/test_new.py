import os
import subprocess
import sys

import pytest
from temporary_plugins import forget, pip_installed

from styleflow_core.scaffold import package


def test_a_new_plugin_installs_edits_and_passes_its_own_tests(run, tmp_path):
    assert run("plugin new my-discs")[0] == 0
    source, site = tmp_path / "styleflow-my-discs", tmp_path / "site"
    with pip_installed(source, site, "styleflow_my_discs"):
        assert run("edit --domain my-discs --seed 1 --set colour=blue -o disc.png")[0] == 0
        assert "is taken" in run("plugin new my_discs")[2]
        tests = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", source / "tests"],
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert tests.returncode == 0 and "4 skipped" in tests.stdout, tests.stdout

        with (site / "styleflow_my_discs" / "__init__.py").open("a") as declaration:
            declaration.write("import torch\n")
        forget("styleflow_my_discs")
        status, output, errors = run("plugin check my-discs")
        assert status == 1 and "failed  declaration: imports no torch" in output and "fails 1 check" in errors


@pytest.mark.parametrize("name", ["Discs", "2d", "two words", "../up", "discs-", "a.b", "", "café", "core"])
def test_a_bad_name_is_refused(run, tmp_path, name):
    status, _, errors = run("plugin new", name)
    assert status == 1 and repr(name) in errors and not any(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["mine", "mine/README.md"])
def test_nothing_is_overwritten(run, tmp_path, output):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("kept")
    assert "exists already" in run("plugin new discs -o", output)[2]
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["kept"]


@pytest.mark.parametrize("output", [".", "new"])
def test_an_interrupted_run_leaves_nothing(run, tmp_path, monkeypatch, output):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(package, "_fit_example", interrupt)
    assert run("plugin new discs -o", output)[0] != 0
    assert not any(tmp_path.iterdir())
