"""The regions that the segmenter tells apart, and the groups of them that attributes name."""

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
