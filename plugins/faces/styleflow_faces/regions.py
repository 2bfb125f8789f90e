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

FEATURES = ("face", "beard", "eyes", "lips", "mouth")
HEAD = (*FEATURES, "glasses", "ears", "hair", "hat")

TURN = Effect(moves=HEAD, drags=("neck", "clothes", "front", "background"), redraws=("face",))
LIGHT = Effect(recolours=(*HEAD, "neck", "front"))
SMILE = Effect(moves=(*FEATURES, "neck"), redraws=("face", "lips"), replaces=("mouth",))
AGE = Effect(moves=(*FEATURES, "neck"), recolours=("hair",), redraws=(*FEATURES, "neck"))
GENDER = Effect(moves=(*FEATURES, "neck"), redraws=(*FEATURES, "neck"), replaces=("beard",))
BEARD = Effect(redraws=("face",), replaces=("beard",))
GLASSES = Effect(replaces=("glasses",))
HAIR = Effect(replaces=("hair", "hat"))
