"""Windows, macOS and GPUs, simulated from what their libraries document. None of this has run on them."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import torch
import typer.core
from packaging.requirements import Requirement
from PIL import Image

from styleflow_core import StyleFlowError, StyleFlowWarning
from styleflow_core.cli.main import main
from styleflow_core.flow.cnf import ConditionalFlow, FlowSettings
from styleflow_core.flow.objectives import matching_loss
from styleflow_core.models.devices import choose_device
from styleflow_core.networks.generators.stylegan2 import StyleGAN2Settings
from styleflow_core.networks.randomness import dropout
from styleflow_core.photos.sheets import save_animation
from styleflow_core.shell import command_line
from styleflow_core.training import workers
from styleflow_core.training.augmentation import augment
from styleflow_core.training.loop import seeded

ROOT = Path(__file__).parents[1]


def test_piped_output_is_utf_8_whatever_the_code_page():
    program = (
        "from styleflow_core.cli.main import app, main\n"
        "app.command('say')(lambda: print('90° × 写真'))\n"
        "raise SystemExit(main())"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([sys.executable, "-c", program, "say"], env=environment)
    assert printed.decode().strip() == "90° × 写真"


def test_windows_has_wildcards_expanded_for_it(toy, run, monkeypatch, capsys):
    for name in ("a.jpg", "b.jpg"):
        toy.from_seed(1).save(name)
    monkeypatch.setattr(typer.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["styleflow", "attributes", "--domain", "toy", "*.jpg"])
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    assert main() == 0
    assert sorted(line[:5] for line in capsys.readouterr().out.splitlines()) == ["a.jpg", "b.jpg"]


def test_an_exported_command_is_quoted_for_windows():
    words = ["edit", "Tom & Åsa's.jpg", "--set", "yaw+=15", "--set", "glow=1,2", "--model", r"C:\models\a"]
    expected = r"""edit "Tom & Åsa's.jpg" --set yaw+=15 --set "glow=1,2" --model C:\models\a"""
    assert command_line(words, windows=True) == expected


def test_macos_14_gets_an_opencv_that_has_a_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    bounds = [Requirement(text) for text in listed if text.startswith("opencv")]
    on_macos = [
        each.specifier
        for each in bounds
        if not each.marker or each.marker.evaluate({"sys_platform": "darwin"})
    ]
    assert [all(release in bound for bound in on_macos) for release in ("5.0.0.93", "5.1.0.95")] == [
        True,
        False,
    ]


@pytest.fixture
def gpus(monkeypatch):
    """Two cards. `ones` records where it was asked to work, and fails as a card without kernels does."""
    asked = []

    def ones(*_, device):
        asked.append(device)
        raise RuntimeError(
            "CUDA error: no kernel image is available for execution on the device\nMore advice"
        )

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch, "ones", ones)
    return asked


def test_a_gpu_that_cannot_run_gives_way_unless_it_was_asked_for(gpus):
    with pytest.warns(StyleFlowWarning, match="no kernel image"):
        assert choose_device(None).type == "cpu"
    with pytest.raises(StyleFlowError, match="no kernel image"):
        choose_device("cuda")


@pytest.mark.parametrize(("name", "tried"), [("cuda", "cuda:1"), ("cuda:0", "cuda:0")])
def test_a_worker_takes_the_gpu_of_its_local_rank(gpus, monkeypatch, name, tried):
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(StyleFlowError):
        choose_device(name)
    assert gpus == [tried]


@pytest.mark.parametrize(("has_nccl", "backend"), [(True, "cpu:gloo,cuda:nccl"), (False, "gloo")])
def test_workers_on_gpus_talk_through_nccl_where_there_is_one(gpus, monkeypatch, has_nccl, backend):
    started = []
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    monkeypatch.setattr(torch.distributed, "init_process_group", started.append)
    monkeypatch.setattr(torch.distributed, "destroy_process_group", lambda: None)
    workers.average([])
    assert started == [backend]


@pytest.mark.parametrize(("clamp", "dtype"), [(None, torch.float32), (256, torch.float16)])
def test_only_a_clamped_generator_runs_in_half_precision(clamp, dtype):
    settings = StyleGAN2Settings(channels=(8,) * 9, clamp=clamp)
    on_cuda = SimpleNamespace(is_cuda=True, device=torch.device("cuda"), requires_grad=False)
    assert settings.working_dtype(settings.last_block, on_cuda, on_cuda) == dtype


def test_another_device_draws_the_cpu_s_numbers():
    """The meta device stands in. What it drew for itself would leave the CPU's generator behind."""
    flow, states = ConditionalFlow(FlowSettings(width=4, conditions=1, hidden=(8,))), []
    for device in ("cpu", "meta"):
        with seeded(0):
            dropout(augment(torch.zeros(2, 3, 8, 8, device=device), 0.1), 0.1, training=True)
            matching_loss(flow.to(device), torch.zeros(3, 4, device=device), torch.zeros(3, 1, device=device))
            states.append(torch.get_rng_state())
    assert states[0].equal(states[1])


@pytest.mark.skipif(os.name == "nt", reason="no name holds a colon there")
def test_a_video_is_tagged_with_its_colours_and_may_have_a_colon_in_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, colour = Path("take:1/a:b.mp4"), (200, 40, 60)
    save_animation([Image.new("RGB", (32, 32), colour)] * 2, path)
    with path.open("rb") as file, av.open(file) as video:
        frame = next(video.decode(video=0))
        assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1, 1, 13, 1)
        luma = frame.to_ndarray(format="yuv420p")[0, 0]
        assert luma == pytest.approx(16 + 219 / 255 * np.dot(colour, (0.2126, 0.7152, 0.0722)), abs=2)


@pytest.mark.parametrize("plugin", ["faces", "cars"])
def test_a_plugin_s_wheel_holds_the_licence(plugin):
    from hatchling.builders.wheel import WheelBuilder

    folder = ROOT / "plugins" / plugin
    assert "LICENSE" in WheelBuilder(str(folder)).metadata.core.license_files
    assert (folder / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
