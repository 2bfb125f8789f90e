"""A 1024 px render of the default faces generator, against OpenVINO on the same weights, in one run."""

import time
from collections.abc import Callable
from statistics import median

import numpy as np
import torch
from peer import openvino_render
from timing import timed

import styleflow_core as styleflow

ROUNDS = 15


def main() -> None:
    faces = styleflow.load("faces", device="cpu")
    generator = faces.parts.generator
    w = generator.draw([7], 0.7)
    theirs = openvino_render(faces, w)

    def ours() -> torch.Tensor:
        return generator.synthesize(generator.broadcast(w))

    def without_onednn() -> torch.Tensor:
        with torch.backends.mkldnn.flags(enabled=False):
            return ours()

    print(f"largest difference: {np.abs(theirs() - ours().numpy()).max():.1e}")
    seeds = iter(range(100, 1000))
    contenders: dict[str, Callable[[], object]] = {
        "OpenVINO render": theirs,
        "our render": ours,
        "our render without oneDNN": without_onednn,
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
