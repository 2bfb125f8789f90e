"""Go through the seeds, and measure whatever each one's record still lacks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from tqdm import tqdm

from styleflow_core.editing.baselines import Baseline
from styleflow_core.editing.methods import DEFAULT, PUBLISHED
from styleflow_core.editing.tasks import Task
from styleflow_core.errors import StyleFlowError
from styleflow_core.evaluation.ablations import UNCORRECTED
from styleflow_core.evaluation.bench import Bench
from styleflow_core.evaluation.records import Record
from styleflow_core.evaluation.trial import Trial

ILLUSTRATED = 4


@dataclass(frozen=True)
class Contest:
    bench: Bench
    tasks: Mapping[str, Task]
    baselines: Mapping[str, Baseline]
    ablations: Mapping[str, Baseline]
    job: str
    """Changes with whatever would change a record."""

    @torch.no_grad()
    def run(self, seeds: range, ablation_seeds: int, folder: Path) -> list[Record]:
        return [
            self._record(folder / f"{seed}.json", seed, index < ablation_seeds, index < ILLUSTRATED)
            for index, seed in enumerate(tqdm(seeds, "seeds", mininterval=1))
        ]

    def _record(self, path: Path, seed: int, ablated: bool, illustrated: bool) -> Record:
        record = Record.read(path) if path.exists() else None
        if record and record.job != self.job:
            raise StyleFlowError(
                f"{path.parent} was measured with another model or other settings. Delete it."
            )
        wanted = {**self.baselines, **(self.ablations if ablated else {})}
        missing = {
            name: baseline for name, baseline in wanted.items() if not (record and name in record.outcomes)
        }
        if record and not missing:
            return record
        trial = Trial(self.bench, self.tasks, seed, illustrated=illustrated)
        record = record or trial.blank_record(self.job)
        outcomes, routes = dict(record.outcomes), dict(record.routes)
        if DEFAULT not in outcomes:
            outcomes[DEFAULT] = trial.of_default()
        for name, baseline in missing.items():
            outcomes[name] = trial.of_baseline(baseline, sequences=name in self.baselines)
        if UNCORRECTED in missing:
            routes = {name: trial.routes(wanted[name]) for name in (UNCORRECTED, PUBLISHED) if name in wanted}
        record = record.model_copy(update={"outcomes": outcomes, "routes": routes})
        record.write(path)
        return record
