"""How well edits of generated cars work, read by a network that did not steer them.

    python benchmarks/car_edits.py JUDGE.safetensors

docs/results.md says how to train the judge.
"""

import json
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch
import typer
from styleflow_cars.attributes import AZIMUTH, COLOR, TYPE
from tqdm import tqdm

import styleflow_core as styleflow
from styleflow_core.plugin import AttributeNetwork, to_tensor

HELD_WITHIN = 10  # degrees


@torch.no_grad()
def main(judge_file: Path, first_seed: int = 7000, count: int = 100, model: str = "compact") -> None:
    cars = styleflow.load("cars", model, device="cpu")
    judge = AttributeNetwork.load(judge_file, cars.domain.attributes)
    passed: dict[str, list[bool]] = defaultdict(list)
    errors: dict[str, list[float]] = defaultdict(list)

    def look(car: styleflow.Picture) -> dict[str, Any]:
        return cars.domain.values({k: v[0].tolist() for k, v in judge(to_tensor(car.image())).items()})

    def try_edit(title: str, car: styleflow.Picture, name: str, value: Any, *groups: str) -> None:
        before = look(car)
        after = look(car.shift(azimuth=value) if name == "azimuth" else car.edit(**{name: value}))
        expected = before | {name: before[name] + value if name == "azimuth" else value}
        miss = AZIMUTH.distance([after["azimuth"]], [expected["azimuth"]])
        met = {key: after[key] == expected[key] for key in ("type", "color")} | {
            "azimuth": miss <= HELD_WITHIN
        }
        view = "from the rear" if 200 < expected["azimuth"] % 360 < 340 else "from the front or side"
        for key in (title, *(f"{title}, {group}" for group in (view, *groups))):
            if name == "azimuth":
                errors[key].append(miss)
            else:
                passed[key].append(met[name])
        for key in met.keys() - {name}:
            passed[f"{title}: {key} holds"].append(met[key])
        passed[f"{title}: both others hold"].append(all(met[key] for key in met.keys() - {name}))

    for seed in tqdm(range(first_seed, first_seed + count)):
        car, chance = cars.from_seed(seed), random.Random(seed)
        now = look(car)
        color = chance.choice([each for each in COLOR.choices if each != now["color"]])
        body = chance.choice([each for each in TYPE.choices if each != now["type"]])
        try_edit("colour", car, "color", color, f"to {color}")
        try_edit("type", car, "type", body, f"to {body}")
        try_edit("turn", car, "azimuth", 40 * (-1) ** seed)

    # The paper's test needs SUVs and hatchbacks to start from: the first that the judge finds among later seeds.
    wanted, seed = {"suv": count // 2, "hatchback": count // 2}, first_seed
    while any(wanted.values()):
        car, seed = cars.from_seed(seed), seed + 1
        if wanted.get(body := look(car)["type"]):
            wanted[body] -= 1
            other = "hatchback" if body == "suv" else "suv"
            try_edit("SUV and hatchback", car, "type", other, f"to {other}")

    results = {key: f"{fmean(each):.0%} of {len(each)}" for key, each in passed.items()}
    results |= {key: f"median miss {median(each):.1f}° of {len(each)}" for key, each in errors.items()}
    print(json.dumps(dict(sorted(results.items())), indent=2, ensure_ascii=False))


if __name__ == "__main__":
    typer.run(main)
