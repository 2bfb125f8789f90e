"""Scoring a model. docs/evaluation.md has the options and the measures."""

from collections.abc import Sequence
from typing import Any

from styleflow_core.api.model import Model
from styleflow_core.evaluation.on_photos import evaluate_on_photos
from styleflow_core.evaluation.on_seeds import evaluate_on_seeds
from styleflow_core.evaluation.photo_report import PhotoReport
from styleflow_core.evaluation.report import Report
from styleflow_core.models.loading import File


def evaluate(model: Model, folder: File, **options: Any) -> Report:
    """Score edits of generated pictures against the baselines', into `report.json` and `report.html`."""
    return evaluate_on_seeds(model.parts, folder, **options)


def evaluate_photos(model: Model, photos: Sequence[File], folder: File, **options: Any) -> PhotoReport:
    """Score edits of real photos, into `photos.json` and contact sheets."""
    return evaluate_on_photos(model.parts, photos, folder, **options)
