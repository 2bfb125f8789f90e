"""What can be said about a car."""

from styleflow_cars import regions
from styleflow_core.plugin import Angle, Categorical

SWATCHES = {
    "black": "#17181a",
    "grey": "#5c5f63",
    "silver": "#a6aaaf",
    "white": "#dfe0e2",
    "red": "#b8161c",
    "orange": "#e4640f",
    "yellow": "#dab214",
    "green": "#237a38",
    "blue": "#1a48ac",
    "brown": "#5f3f27",
}
"""As each paint looks in a photo's middle tones."""

TYPE = Categorical(
    name="type",
    description="Body style",
    aliases=("body",),
    effect=regions.REBUILD,
    choices=("sedan", "suv", "hatchback", "coupe", "convertible", "pickup", "van"),
)
COLOR = Categorical(
    name="color",
    description="Paint",
    aliases=("colour",),
    effect=regions.PAINT,
    choices=tuple(SWATCHES),
    swatches=SWATCHES,
    synonyms={"gray": "grey"},
)
AZIMUTH = Angle(
    name="azimuth",
    description="0° faces the picture's left, 90° is the front, 180° faces right, 270° is the rear",
    effect=regions.TURN,
    mirror_axis=90,
    harmonics=6,
)
ATTRIBUTES = (TYPE, COLOR, AZIMUTH)
