"""Install a plugin for one test, away from the environment."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from styleflow_core.domain.registry import installed


def forget(package):
    """As a new process would."""
    installed.cache_clear()
    for module in [module for module in sys.modules if module.partition(".")[0] == package]:
        del sys.modules[module]


@contextmanager
def pip_installed(source, target, package):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(target)
        forget(package)
        try:
            yield
        finally:
            forget(package)
