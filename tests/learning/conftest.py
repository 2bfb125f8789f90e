import pytest
from toy_domain import DOMAIN
from toy_examples import Colours, write_sides

import styleflow_core as styleflow
from styleflow_core.projection import perceptual


@pytest.fixture
def toy(toy, monkeypatch):
    monkeypatch.setattr(perceptual, "build_backbone", Colours)
    return toy


@pytest.fixture(scope="session")
def lesson(toy_folder, tmp_path_factory):
    """The folder of a model that has learnt `rust`, and what `learn` said."""
    folder = tmp_path_factory.mktemp("lesson")
    yes, no = write_sides(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(perceptual, "build_backbone", Colours)
        domain = DOMAIN.model_copy(update={"models": {"bands": toy_folder}})
        return folder / "model", styleflow.learn("rust", domain, folder / "model", yes=yes, no=no)[0]
