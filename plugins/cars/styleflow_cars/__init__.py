"""The cars domain for StyleFlow."""

from pathlib import Path

from styleflow_cars.attributes import ATTRIBUTES
from styleflow_cars.regions import ROLES
from styleflow_cars.sources import DETECTOR
from styleflow_core.plugin import DINO, AttributeFunction, Domain, Framer, Padding, Segmenter, hookimpl

HERE = Path(__file__).parent


def _network() -> AttributeFunction:
    from styleflow_core.plugin import AttributeNetwork

    return AttributeNetwork.load(HERE / "weights" / "attributes.safetensors", ATTRIBUTES)


def _framer() -> Framer:
    from styleflow_cars.framer import CarFramer

    return CarFramer()


def _segmenter() -> Segmenter:
    from styleflow_cars.segmenter import CarSegmenter

    return CarSegmenter(HERE / "weights")


@hookimpl
def styleflow_domains() -> list[Domain]:
    cars = Domain(
        name="cars",
        interface=1,
        description="Cars, from any side",
        subject="car",
        attributes=ATTRIBUTES,
        mirror_symmetric=True,
        attribute_functions={"network": _network},
        models={name: HERE / "models" / name for name in ("compact", "stylegan2")},
        letterboxes={(512, 512): 384},
        framer=_framer,
        padding=Padding(blur=0.02, fade=0.3),  # a sharp mirror image would be a second car
        segmenter=_segmenter,
        regions=ROLES,
        downloads=(DETECTOR, DINO),
    )
    return [cars]
