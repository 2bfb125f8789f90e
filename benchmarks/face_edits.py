"""How well edits of generated faces work, read from the full pictures by a network that did not steer them.

    python benchmarks/face_edits.py JUDGE.safetensors

docs/results.md says how to train the judge.
"""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import torch
import typer
from tqdm import tqdm

import styleflow_core as styleflow
from styleflow_core.plugin import AttributeNetwork, to_tensor


@torch.no_grad()
def main(judge_file: Path, first_seed: int = 5000, count: int = 100, model: str = "mobile") -> None:
    faces = styleflow.load("faces", model, device="cpu")
    judge = AttributeNetwork.load(judge_file, faces.domain.attributes)
    assert faces.domain.identity
    identity = faces.domain.identity()
    delivered: dict[str, list[float]] = defaultdict(list)
    passed: dict[str, list[bool]] = defaultdict(list)

    def look(picture: styleflow.Picture) -> tuple[torch.Tensor, dict[str, float]]:
        image = to_tensor(picture.image())
        return image, {name: reading[0, 0].item() for name, reading in judge(image).items()}

    for seed in tqdm(range(first_seed, first_seed + count)):
        face = faces.from_seed(seed)
        image, before = look(face)
        person = identity(image)
        # Alternate directions, where the result stays a pose and an age that people have.
        turn = 20 * (-1) ** seed
        years = 25 if before["age"] < 30 or (seed % 2 and before["age"] < 45) else -25
        for name, amount in (("yaw", turn), ("age", years)):
            image, after = look(face.shift(**{name: amount}))
            for key in (name, f"{name} {amount:+}"):
                delivered[key].append((after[name] - before[name]) / amount)
            if name == "yaw":
                passed["same person after yaw"].append((identity(image) - person).norm() < identity.threshold)
        switches = {name: (float(before[name] < 0.5), 0.5) for name in ("smile", "glasses", "gender")}
        if before["gender"] > 0.5 and before["age"] >= 18:
            switches["beard"] = (0.6 if before["beard"] < 0.3 else 0, 0.3)
        for name, (value, threshold) in switches.items():
            image, after = look(face.edit(f"{name}={value}"))
            for key in (f"{name} switches", f"{name} to {value:g}"):
                passed[key].append((after[name] > threshold) == (value > threshold))
            if name == "smile":
                passed["same person after smile"].append(
                    (identity(image) - person).norm() < identity.threshold
                )
            if name == "glasses" and value:
                passed["new lenses are clear"].append(after["sunglasses"] < 0.5)

    for index, conditions in enumerate(
        [{"glasses": 1, "gender": 0}, {"glasses": 0, "gender": 1, "smile": 0}]
    ):
        for picture in faces.sample(count // 2, seed=first_seed + index, **conditions):  # type: ignore[arg-type]
            after = look(picture)[1]
            passed["sample meets every condition"].append(
                all(round(after[k]) == v for k, v in conditions.items())
            )

    results = {f"{key}: median delivered": (median(shares), len(shares)) for key, shares in delivered.items()}
    results |= {key: (fmean(map(float, outcomes)), len(outcomes)) for key, outcomes in passed.items()}
    print(json.dumps({key: f"{share:.0%} of {n}" for key, (share, n) in sorted(results.items())}, indent=2))


if __name__ == "__main__":
    typer.run(main)
