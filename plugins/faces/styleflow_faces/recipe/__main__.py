"""Rebuild the segmenter's two networks: python -m styleflow_faces.recipe PORTRAITS WORK FOLDER"""

from pathlib import Path

import typer

from styleflow_faces.recipe import close_ups, examples, refiner_training, segmenter_training, teacher
from styleflow_faces.recipe.drawn_faces import draw_faces
from styleflow_faces.region_network import RegionNetwork

GENERATED_GRID = 22, 22


def rebuild(portraits: Path, work: Path, folder: Path, steps: int = 5000, refiner_steps: int = 6000) -> None:
    """PORTRAITS holds NAME.jpg and NAME.mask.png. WORK keeps the labelled pictures for the next run.

    A region network that FOLDER has already is kept.
    """
    photos, rough = sorted(portraits.glob("*.jpg")), folder / "segmenter.safetensors"
    drawn, features = draw_faces(work / "drawn"), teacher.patch_features(photos, teacher.SEED_GRID)
    classifier = teacher.fit_classifier(photos, features)
    if not rough.exists():
        if not (work / "done").exists():
            examples.write(photos, features, classifier, work, generated=False)
            examples.write(
                drawn, teacher.patch_features(drawn, GENERATED_GRID), classifier, work, generated=True
            )
            (work / "done").touch()
        for region, overlap in segmenter_training.train(examples.read(work), rough, steps).items():
            print(f"{region}: intersection over union {overlap:.2f}")
    for files, generated in ((photos, False), (drawn[::5], True)):
        close_ups.write(files, RegionNetwork.load(rough), classifier, work / "close-ups", generated=generated)
    refiner_training.train(close_ups.read(work / "close-ups"), folder / "refiner.safetensors", refiner_steps)


if __name__ == "__main__":
    typer.run(rebuild)
