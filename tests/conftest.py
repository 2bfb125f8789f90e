import pytest
from toy_domain import DOMAIN, untrained_backbone

import styleflow_core as styleflow
from styleflow_core.cli.main import main
from styleflow_core.domain.registry import installed
from styleflow_core.projection import perceptual
from styleflow_core.training.fitting import fit
from styleflow_core.training.flow import FlowTraining


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    """A model of the toy domain, made by `fit`."""
    folder = tmp_path_factory.mktemp("toy") / "bands"
    source = styleflow.load(DOMAIN, generator="bands", device="cpu")
    fit(source.parts, folder, samples=3000, flow_training=FlowTraining(epochs=20), search_pictures=4)
    return folder


@pytest.fixture
def toy(toy_folder, monkeypatch):
    """That model, installed as the domain `toy`. Its perceptual network is random, so nothing is downloaded."""
    monkeypatch.setattr(perceptual, "build_backbone", untrained_backbone)
    monkeypatch.setitem(
        installed().domains, "toy", DOMAIN.model_copy(update={"models": {"bands": toy_folder}})
    )
    return styleflow.load("toy", device="cpu")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a scratch folder. Gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        capsys.readouterr()
        status = main([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return run
