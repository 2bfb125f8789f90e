"""How well attribute networks read the held-out photos, just as the data set has them.

python benchmarks/car_readings.py stanford-cars-224.zip [NETWORK.safetensors]
"""

from pathlib import Path
from statistics import fmean, median
from typing import Annotated

import typer
from styleflow_cars.attributes import AZIMUTH, TYPE
from styleflow_cars.recipe.stanford import read_cars

import styleflow_core as styleflow
from styleflow_core.plugin import to_tensor


def main(archive: Path, network: Annotated[Path | None, typer.Argument()] = None) -> None:
    model = styleflow.load("cars", labellers=[str(network)] if network else [], device="cpu")
    pairs = [
        (car, model.domain.values(model.parts.attribute_function.one(to_tensor(car.photo))))
        for car in read_cars(archive)
        if car.held_out
    ]
    groups = {"all": pairs, "from the rear": [pair for pair in pairs if 200 < pair[0].azimuth < 340]}
    groups |= {name: [pair for pair in pairs if pair[0].type == name] for name in TYPE.choices}
    for title, group in groups.items():
        body = fmean(found["type"] == car.type for car, found in group if car.type)
        paint = fmean(found["color"] == car.color for car, found in group if car.color)
        miss = median(AZIMUTH.distance([found["azimuth"]], [car.azimuth]) for car, found in group)
        print(
            f"{title} ({len(group)}): type {body:.1%}, colour {paint:.1%}, median azimuth error {miss:.1f}°"
        )


if __name__ == "__main__":
    typer.run(main)
