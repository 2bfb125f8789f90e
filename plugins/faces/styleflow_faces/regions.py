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
FACE = ("face", "beard", "eyes", "lips", "mouth", "glasses")
HEAD = (*FACE, "ears", "hair", "hat")

# Redrawing would turn the head a little further, but it roughens the skin and changes the person.
TURN = Effect(moves=(*HEAD, "neck"), drags=("clothes", "front", "background"))
LIGHT = Effect(recolours=(*HEAD, "neck", "front"))
SMILE = Effect(
    moves=(*SKIN, "mouth"),
    redraws=("face", "beard"),
    replaces=("mouth", "lips"),
    keeps=("glasses",),
    smooths=("face",),
)
# The generator tends to open the mouth, or to add glasses, along the way.
AGE = Effect(
    moves=SKIN,
    recolours=("hair", "beard"),
    fibres=True,
    redraws=("face", "beard", "lips", "neck"),
    keeps=("mouth", "glasses", "eyes"),
    smooths=("face", "neck"),
    deepens=("face", "neck"),
)
GENDER = Effect(
    renews=HEAD, fits=FACE, replaces=("hair", "hat", "beard"), keeps=("glasses", "hat"), fibres=True
)
BEARD = Effect(grows=("beard",), fits=FACE, keeps=("lips", "mouth", "hair", "ears", "glasses"))
GLASSES = Effect(overlays=("glasses",), fits=FACE, keeps=("eyes", "hair", "hat", "ears", "neck"))
SUNGLASSES = Effect(replaces=("glasses",), keeps=("eyes", "hair"))
HAT = Effect(replaces=("hair", "hat"), keeps=("eyes", "glasses"), fibres=True)
BALDNESS = HAT.model_copy(update={"renews": ("hair", "hat", "ears"), "fits": FACE, "swaps_beyond": 0.25})
HAIR_COLOUR = Effect(paints=("hair",), fibres=True)
LIPSTICK = Effect(recolours=("lips",))
EYES = Effect(replaces=("eyes",), keeps=("glasses",))
