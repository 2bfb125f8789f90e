import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from styleflow_core import StyleFlowError
from styleflow_core.storage.tensors import load_tensors
from styleflow_core.training import loop
from styleflow_core.training.dataset import read_dataset
from styleflow_core.training.fitting import make_dataset


class Killed(Exception):
    pass


def train(output, stop_at=None, job=None):
    with loop.seeded(0):
        network = nn.Sequential(nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3)).to(memory_format=torch.channels_last)
    steps = []

    def loss_at(step):
        if step == stop_at:
            raise Killed
        steps.append(step)
        return (network(torch.randn(4, 2, 5, 5)) - torch.randn(3, 4, 4)).square().mean()

    loop.optimise(
        network, loss_at, loop.Schedule(20, 0.05, 0.1), output=output, save=Path.touch, job=job or {}
    )
    return network.state_dict(), steps


def test_a_killed_run_resumes_and_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY_SECONDS", -1)
    unbroken, _ = train(tmp_path / "a")
    with pytest.raises(Killed):
        train(tmp_path / "b", stop_at=12)
    with pytest.raises(StyleFlowError, match="other settings"):
        train(tmp_path / "b", job={"data": "other"})
    resumed, steps = train(tmp_path / "b")
    assert steps == list(range(12, 20))
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_an_unfinished_data_set_is_named_and_other_settings_are_refused(toy, tmp_path):
    make_dataset(toy.parts, tmp_path, 450, 0.8)
    next(tmp_path.glob("1000200-*")).unlink()
    with pytest.raises(StyleFlowError, match="unfinished"):
        read_dataset(tmp_path)
    with pytest.raises(StyleFlowError, match="other settings"):
        make_dataset(toy.parts, tmp_path, 450, 0.5)
    make_dataset(toy.parts, tmp_path, 500, 0.8)
    assert len(read_dataset(tmp_path).w.unique(dim=0)) == 500


def test_unreadable_samples_are_left_out(toy, tmp_path):
    exact = toy.parts.attribute_function.functions[0]
    toy.parts.attribute_function.functions[0] = lambda x: exact(x) | {"level": exact(x)["level"].sqrt()}
    make_dataset(toy.parts, tmp_path, 200, 1)
    data = read_dataset(tmp_path)
    assert 60 < len(data.w) < 140
    assert data.readings["level"].isfinite().all()


WORKER = """
import os, signal, sys
from toy_domain import DOMAIN
from styleflow_core.cli.main import main
from styleflow_core.domain.registry import installed
from styleflow_core.training import dataset

installed().domains["toy"] = DOMAIN.model_copy(update={"projector": lambda g: lambda x: g.broadcast(g.w_avg[None])})
if os.environ["KILL"] == os.environ["RANK"]:
    save = dataset.save_tensors
    dataset.save_tensors = lambda *args: (save(*args), os.kill(os.getpid(), signal.SIGKILL))
sys.exit(max(main(line.split()) for line in sys.argv[1:]))
"""


def test_two_workers_share_the_work_and_survive_a_kill(toy, toy_folder, tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)

    def torchrun(*lines, kill=""):
        command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
        command += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "worker.py", *lines]
        environment = os.environ | {
            "KILL": kill,
            "PYTHONPATH": str(Path(__file__).parents[1]),
            "OMP_NUM_THREADS": "1",
        }
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=240
        )

    common = f"--domain toy --model {toy_folder} --device cpu"
    label = f"dataset {common} -n 1100 -o two"
    assert torchrun(label, kill="1").returncode != 0
    assert 1 <= len(list((tmp_path / "two").glob("1*.safetensors"))) < 6

    for seed in range(3):
        toy.from_seed(seed).save(tmp_path / "photos" / f"{seed}.png")
    fit_flow = "train flow two --domain toy --device cpu --epochs 2 -o flow.safetensors"
    done = torchrun(label, fit_flow, f"edit {common} photos --set level=1.5 -o edited")
    assert done.returncode == 0, done.stderr

    make_dataset(toy.parts, tmp_path / "one", 1100, 0.85)
    one, two = read_dataset(tmp_path / "one"), read_dataset(tmp_path / "two")
    assert torch.allclose(one.w, two.w, atol=1e-6)
    assert all(torch.allclose(one.readings[name], two.readings[name], atol=1e-2) for name in one.readings)
    assert load_tensors(tmp_path / "flow.safetensors", "flow")[0]["cnf.field.layers.3.layer.weight"].any()
    assert [done.stdout.count(f"edited/{seed}.png") for seed in range(3)] == [1, 1, 1]


def test_the_authors_arrays_train_a_flow(toy, run, tmp_path, monkeypatch):
    from styleflow_core.domain.registry import installed
    from styleflow_core.plugin import Continuous, Vector

    attributes = (
        Vector(name="nine", size=9, presets={"zero": (0,) * 9}, tolerance=1),
        *(Continuous(name=f"a{i}", low=0, high=1, tolerance=1) for i in range(8)),
    )
    layout = {("lighting",): 9, ("attributes",): 8}
    update = {
        "attributes": attributes,
        "authors_arrays": layout,
        "authors_order": tuple(attribute.name for attribute in attributes),
    }
    monkeypatch.setitem(installed().domains, "toy", toy.domain.model_copy(update=update))
    random = np.random.default_rng(0)
    scalars = random.normal(size=(400, 8, 1))
    w = 0.1 * random.normal(size=(400, 24)) + 2 * scalars[:, 3]
    np.save("latents.npy", np.repeat(w[:, None, None], 6, axis=2).astype("float32"))
    np.save("lighting.npy", random.normal(size=(400, 9, 1)))
    np.save("attributes.npy", scalars)
    assert run("train flow . --domain toy --epochs 1 -o flow.safetensors")[0] == 0
    slopes = load_tensors(tmp_path / "flow.safetensors", "flow")[0]["cnf.first.slopes"].mean(1)
    assert slopes.abs().argmax() == 9 + 3
