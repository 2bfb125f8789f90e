"""Score edits of generated pictures against the baselines. It resumes when run again."""

from collections.abc import Sequence
from pathlib import Path

from styleflow_core.domain.schema import require_schema
from styleflow_core.domain.sources import LocalFile
from styleflow_core.editing.methods import BASELINES
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.evaluation.ablations import fit_ablations
from styleflow_core.evaluation.baseline_fitting import fit_baselines, tasks_of
from styleflow_core.evaluation.bench import Bench
from styleflow_core.evaluation.judges import Judge, bench_of, previews_of
from styleflow_core.evaluation.page import write_page
from styleflow_core.evaluation.report import Report, Setting
from styleflow_core.evaluation.seeds import Contest
from styleflow_core.evaluation.summary import summarise
from styleflow_core.models.baselines import baselines_folder, is_fitted, load_baseline
from styleflow_core.models.loading import File
from styleflow_core.models.parts import Parts
from styleflow_core.projection.perceptual import BACKBONE
from styleflow_core.storage.fingerprints import fingerprint
from styleflow_core.storage.outputs import check_output
from styleflow_core.training.dataset import (
    DESCRIPTION,
    FIRST_SEED,
    Dataset,
    DatasetDescription,
    read_dataset,
)
from styleflow_core.training.fitting import label_samples
from styleflow_core.training.flow import FEWEST_SAMPLES

SAMPLES = 5000
DATA_TRUNCATION = 0.85
SEARCH_PICTURES = 8


def evaluate_on_seeds(
    parts: Parts,
    folder: File,
    *,
    judge: File | Sequence[File] | None = None,
    seeds: int = 200,
    first_seed: int = 10_000,
    ablation_seeds: int = 40,
    rivals: Sequence[str] = tuple(BASELINES),
    pictures: str = "preview",
    data: File | None = None,
    samples: int = SAMPLES,
    search_pictures: int = SEARCH_PICTURES,
    overwrite: bool = False,
) -> Report:
    """Score the model's edits against its baselines', and write `report.json` and `report.html` in `folder`.

    Baselines that the model does not have are fitted to `data`, a folder from `styleflow dataset`, or else to
    `samples` new ones. docs/evaluation.md has the rest.
    """
    folder = Path(folder)
    if seeds < 2 or not 0 <= first_seed <= FIRST_SEED - seeds:
        raise StyleFlowError(
            f"Use two seeds or more, all below {FIRST_SEED:,}, where the training data starts."
        )
    _check_baselines(rivals)
    for name in ("report.json", "report.html"):
        check_output(folder / name, lambda _: Report.is_in(folder / "report.json"), overwrite=overwrite)
    judging = Judge.of(parts, judge)
    bench = bench_of(parts, judging.function, pictures)
    dataset = _dataset(parts, data, folder / "dataset", samples, pictures)
    tasks = tasks_of(bench.editor, dataset)
    own = baselines_folder(parts) if parts.manifest.layer_map else folder / "rivals"
    homes = {name: own if is_fitted(own, name) else folder / "rivals" for name in rivals}
    fit_baselines(
        bench,
        dataset,
        folder / "rivals",
        [name for name in rivals if not is_fitted(own, name)],
        search_pictures,
    )
    names = [task.attribute.name for task in tasks.values()]
    ablations = fit_ablations(bench.editor, dataset, names, folder / "ablations") if ablation_seeds else {}
    setting = Setting(
        domain=parts.domain.name,
        model=parts.name,
        seeds=(first_seed, first_seed + seeds - 1),
        pictures=pictures,
        judge=judging.name,
        identity=_identity_name(bench),
        identity_threshold=bench.identity.threshold if bench.identity else None,
        fid_features=f"the third stage of {BACKBONE}, averaged",
        samples=len(dataset.w),
        edits={title: tuple(map(str, task.changes)) for title, task in tasks.items()},
    )
    manifest = parts.manifest
    used = (manifest.generator, manifest.flow, manifest.layer_map, manifest.trim, manifest.preview)
    files = [source.path for source in used if isinstance(source, LocalFile)]
    files += judging.files
    job = fingerprint(
        files, setting.model_dump(exclude={"seeds"}) | {"labellers": parts.attribute_function.names}
    )
    fitted = {name: load_baseline(home, name, bench.editor, parts.signature) for name, home in homes.items()}
    contest = Contest(bench, tasks, fitted, ablations, job)
    records = contest.run(range(first_seed, first_seed + seeds), ablation_seeds, folder / "records")
    report = summarise(setting, records, list(fitted), list(ablations))
    report.write(folder / "report.json")
    write_page(report, records, folder / "report.html")
    return report


def train_baselines(
    parts: Parts,
    data: File,
    folder: File | None = None,
    *,
    rivals: Sequence[str] = tuple(BASELINES),
    pictures: str = "preview",
    search_pictures: int = SEARCH_PICTURES,
) -> Path:
    """Fit the baselines to a data set. The default `folder` is where `edit(method=...)` looks for them."""
    _check_baselines(rivals)
    folder = Path(folder) if folder else baselines_folder(parts)
    fit_baselines(bench_of(parts, None, pictures), _read(parts, Path(data)), folder, rivals, search_pictures)
    return folder


def _check_baselines(names: Sequence[str]) -> None:
    for name in names:
        if name not in BASELINES:
            raise unknown("rival", name, BASELINES)


def _dataset(parts: Parts, data: File | None, folder: Path, samples: int, pictures: str) -> Dataset:
    if data is None:
        label_samples(parts, folder, samples, DATA_TRUNCATION, previews_of(parts, pictures))
    return _read(parts, Path(data or folder))


def _read(parts: Parts, folder: Path) -> Dataset:
    description = DatasetDescription.read(folder / DESCRIPTION)
    if description.domain != parts.domain.name or not description.signature.same_or_tuned(parts.signature):
        raise StyleFlowError(f"{folder} was drawn by another generator. Make one with `styleflow dataset`.")
    require_schema(folder, description.attribute_schema, parts.domain.attributes)
    dataset = read_dataset(folder)
    if len(dataset.w) < FEWEST_SAMPLES:
        raise StyleFlowError(f"{folder} has too few samples to fit anything. Use at least {FEWEST_SAMPLES}.")
    return dataset


def _identity_name(bench: Bench) -> str:
    return type(bench.identity).__name__ if bench.identity else f"perceptual distance on {BACKBONE}"
