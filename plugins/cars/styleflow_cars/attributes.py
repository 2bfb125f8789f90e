"""What can be said about a car."""

from styleflow_core.plugin import Angle, Categorical

TYPE = Categorical(
    name="type",
    description="Body style",
    aliases=("body",),
    choices=("sedan", "suv", "hatchback", "coupe", "convertible", "pickup", "van"),
)
COLOR = Categorical(
    name="color",
    description="Paint",
    aliases=("colour",),
    choices=("black", "grey", "silver", "white", "red", "orange", "yellow", "green", "blue", "brown"),
    synonyms={"gray": "grey"},
)
AZIMUTH = Angle(
    name="azimuth",
    description="0° faces the picture's left, 90° is the front, 180° faces right, 270° is the rear",
    mirror_axis=90,
    harmonics=6,
)
ATTRIBUTES = (TYPE, COLOR, AZIMUTH)
