"""The paper's attributes, and `sunglasses`, which lets `glasses=1` mean clear lenses."""

from styleflow_core.plugin import Binary, Continuous, Implication, Vector
from styleflow_faces import regions
from styleflow_faces.lighting import PRESETS, shaded_sphere

ATTRIBUTES = (
    Binary(name="gender", effect=regions.GENDER, labels=("female", "male"), description="apparent gender"),
    Binary(
        name="glasses",
        effect=regions.GLASSES,
        end_tolerance=0.006,
        follow_through=0.1,
        description="glasses of any kind",
    ),
    Binary(name="sunglasses", effect=regions.SUNGLASSES, description="dark lenses"),
    Binary(name="hat", effect=regions.HAT, description="anything that covers the hair"),
    Continuous(
        name="yaw",
        effect=regions.TURN,
        low=-60,
        high=60,
        unit="degrees",
        tolerance=1,
        mirror_negates=True,
        description="positive turns the nose to the picture's right",
    ),
    Continuous(
        name="pitch",
        effect=regions.TURN,
        low=-40,
        high=40,
        unit="degrees",
        tolerance=1,
        description="positive raises the chin",
    ),
    Continuous(name="baldness", effect=regions.BALDNESS, low=0, high=1, saturates=True, tolerance=0.08),
    Continuous(name="beard", effect=regions.BEARD, low=0, high=1, saturates=True, tolerance=0.05),
    Continuous(name="age", effect=regions.AGE, low=0, high=100, limits=(0, 125), unit="years", tolerance=1.5),
    Continuous(
        name="smile",
        effect=regions.SMILE,
        aliases=("expression",),
        low=0,
        high=1,
        saturates=True,
        tolerance=0.05,
        end_tolerance=0.006,
    ),
    Vector(
        name="light",
        effect=regions.LIGHT,
        size=9,
        presets=PRESETS,
        thumbnail=shaded_sphere,
        tolerance=0.07,
        mirror_negates=(3, 4, 7),
        description="where the light comes from, as spherical harmonics",
    ),
)

IMPLICATIONS = (
    Implication(when="glasses", below=0.5, then={"sunglasses": 0}),
    Implication(when="sunglasses", above=0.5, then={"glasses": 1}),
    Implication(when="baldness", above=0.5, then={"hat": 0}),
    Implication(when="gender", below=0.5, then={"beard": 0, "baldness": 0}),
    # With no trace of a beard, the flow draws a boy.
    Implication(when="gender", above=0.5, then={"beard": 0.18}, hint=True),
    Implication(when="age", below=16, then={"beard": 0, "baldness": 0}),
)
