"""The regions that the segmenter tells apart, and what each kind of edit does to them in a photo."""

from styleflow_core.plugin import Effect, Role

CLASSES = (
    "background",
    "others",
    "front",
    "clothes",
    "neck",
    "hat",
    "hair",
    "ears",
    "face",
    "beard",
    "glasses",
    "eyes",
    "lips",
    "mouth",
)
ROLES: dict[str, Role] = dict.fromkeys(CLASSES, "subject")
ROLES |= {"background": "scenery", "clothes": "scenery", "others": "occluder", "front": "occluder"}

SKIN = ("face", "beard", "eyes", "lips", "neck")
HEAD = ("face", "beard", "eyes", "lips", "mouth", "glasses", "ears", "hair", "hat")

# Redrawing would turn the head a little further, but it roughens the skin and changes the person.
TURN = Effect(moves=(*HEAD, "neck"), drags=("clothes", "front", "background"))
LIGHT = Effect(recolours=(*HEAD, "neck", "front"))
SMILE = Effect(
    moves=(*SKIN, "mouth"),
    redraws=("face", "beard", "lips"),
    replaces=("mouth",),
    keeps=("glasses",),
    smooths=("face",),
)
# The generator tends to open the mouth, or to add glasses, along the way.
AGE = Effect(
    moves=SKIN,
    recolours=("hair",),
    redraws=SKIN,
    keeps=("mouth", "glasses"),
    smooths=("face", "neck"),
    deepens=("face", "neck"),
)
GENDER = Effect(
    moves=SKIN,
    redraws=SKIN,
    replaces=("beard",),
    keeps=("mouth", "glasses", "hair", "ears"),
    smooths=("face",),
)
BEARD = Effect(replaces=("beard",), keeps=("lips", "mouth"))
GLASSES = Effect(replaces=("glasses",), keeps=("eyes",))
HAIR = Effect(replaces=("hair", "hat"), keeps=("eyes", "glasses"))
