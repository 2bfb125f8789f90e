"""Rebuild the segmenter: python -m styleflow_faces.recipe PORTRAITS WORK segmenter.safetensors"""

from pathlib import Path

import typer

from styleflow_faces.recipe import examples, segmenter_training, teacher
from styleflow_faces.recipe.drawn_faces import draw_faces

GENERATED_GRID = 22, 22


def rebuild(portraits: Path, work: Path, output: Path, steps: int = 3000, start: Path | None = None) -> None:
    """PORTRAITS holds NAME.jpg and NAME.mask.png. WORK keeps the labelled pictures for the next run."""
    if not (work / "done").exists():
        photos, drawn = sorted(portraits.glob("*.jpg")), draw_faces(work / "drawn")
        features = teacher.patch_features(photos, teacher.SEED_GRID)
        classifier = teacher.fit_classifier(photos, features)
        examples.write(photos, features, classifier, work, generated=False)
        examples.write(drawn, teacher.patch_features(drawn, GENERATED_GRID), classifier, work, generated=True)
        (work / "done").touch()
    for region, overlap in segmenter_training.train(examples.read(work), output, steps, start).items():
        print(f"{region}: intersection over union {overlap:.2f}")


if __name__ == "__main__":
    typer.run(rebuild)
