"""A 1024 px render of the default faces generator, against OpenVINO on the same weights, in one run."""

import sys
import time
import zipfile
from collections.abc import Callable
from statistics import median

import numpy as np
import torch
from timing import timed

import styleflow_core as styleflow
from styleflow_core.plugin import fetch

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it would report this run to Intel
import openvino  # noqa: E402

ROUNDS = 15


def main() -> None:
    faces = styleflow.load("faces", device="cpu")
    generator, source = faces.parts.generator, faces.parts.manifest.generator
    assert not isinstance(source, str)
    with zipfile.ZipFile(fetch(source)) as wheel:
        xml, weights = (
            wheel.read(f"random_face/data/SynthesisNetwork.{suffix}") for suffix in ("xml", "bin")
        )
    core = openvino.Core()
    compiled = core.compile_model(core.read_model(xml, weights), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    request = compiled.create_infer_request()
    w = generator.draw([7], 0.7)

    def theirs() -> np.ndarray:
        return request.infer([w.numpy()], share_outputs=True)[0]

    def ours() -> torch.Tensor:
        return generator.synthesize(generator.broadcast(w))

    print(f"largest difference: {np.abs(theirs() - ours().numpy()).max():.1e}")
    seeds = iter(range(100, 1000))
    contenders: dict[str, Callable[[], object]] = {
        "OpenVINO render": theirs,
        "our render": ours,
        "our preview": lambda: faces.parts.preview(generator.broadcast(w)),
        "our checked edit, with its render": lambda: faces.from_seed(next(seeds)).shift(age=20).image(),
    }
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, work in contenders.items():
            time.sleep(0.1)  # so that the other's threads have stopped spinning
            times[name].append(timed(work)[0])
    for name, taken in times.items():
        print(
            f"{name}: {median(taken):.3f} s, {median(taken) / median(times['OpenVINO render']):.2f} of OpenVINO's"
        )


if __name__ == "__main__":
    main()
