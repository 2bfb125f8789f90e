from pathlib import Path

import pytest
import torch


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Workers take the files in any order, so no test may depend on the random numbers that another left."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parent.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the reference files in ../shared are absent")
    return folder
