"""The regions that the segmenter tells apart, and what each kind of edit does to them in a photo."""

from styleflow_core.plugin import Effect, Role

CAR = ("paint", "glass", "lamps", "wheels", "trim", "plate")
CLASSES = ("background", "others", *CAR)
ROLES: dict[str, Role] = {name: "subject" if name in CAR else "scenery" for name in CLASSES}

PAINT = Effect(paints=("paint",))
REBUILD = Effect(swaps=CAR)
TURN = Effect(turns=CAR, swaps=CAR, swaps_beyond=17 / 360)
