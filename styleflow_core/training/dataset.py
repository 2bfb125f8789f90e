"""A flow's training set: generated latents, each with the attributes of its picture.

It is a folder of shards. A shard depends on its seeds alone, so any number of workers, in any number of
attempts, make the same set.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.domain.documents import Document
from styleflow_core.domain.signature import Signature
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.coding import Readings
from styleflow_core.networks.generators.generator import Generator
from styleflow_core.storage.tensors import load_tensors, save_tensors
from styleflow_core.training import workers

KIND = "data set shard"
DESCRIPTION = "dataset.json"
SHARD = 200
BATCH = 20
FIRST_SEED = 1_000_000  # the seeds that people type stay unseen


class DatasetDescription(Document):
    title = "data set description"

    domain: str
    labeller: str
    truncation: float
    samples: int
    signature: Signature
    seeds: tuple[int, ...] | None = None
    """If they were chosen, and are not simply the first ones."""
    attribute_schema: dict[str, str] = {}

    def shards(self) -> dict[str, Sequence[int]]:
        """Each shard's file name and seeds."""
        seeds = self.seeds or range(FIRST_SEED, FIRST_SEED + self.samples)
        parts = [seeds[start : start + SHARD] for start in range(0, self.samples, SHARD)]
        return {f"{part[0]}-{part[-1]}.safetensors": part for part in parts}


@dataclass(frozen=True)
class Dataset:
    w: Tensor
    readings: Readings
    signature: Signature | None
    """None for another program's arrays, which do not say what generator they came from."""


@torch.no_grad()
def write_dataset(
    folder: Path, description: DatasetDescription, generator: Generator, label: Callable[[Tensor], Readings]
) -> None:
    """`label` takes W+ codes. Shards that exist are kept, so a set can be resumed or enlarged."""
    if (folder / DESCRIPTION).exists():
        earlier = DatasetDescription.read(folder / DESCRIPTION)
        settings = {
            "domain",
            "labeller",
            "truncation",
            "seeds",
            *(["attribute_schema"] if earlier.attribute_schema else []),
        }
        same_settings = earlier.model_dump(include=settings) == description.model_dump(include=settings)
        if not (same_settings and earlier.signature.same_generator(description.signature)):
            raise StyleFlowError(f"{folder} holds a data set with other settings. Choose another folder.")
    description.write(folder / DESCRIPTION)
    mine = workers.share(list(description.shards().items()))
    missing = [(name, seeds) for name, seeds in mine if not (folder / name).exists()]
    total, left = (sum(len(seeds) for _, seeds in shards) for shards in (mine, missing))
    with tqdm(
        desc="labelling", total=total, initial=total - left, mininterval=1, position=workers.rank()
    ) as bar:
        for name, seeds in missing:
            w = generator.draw(list(seeds), description.truncation)
            batches = []
            for batch in w.split(BATCH):
                batches.append(label(generator.broadcast(batch)))
                bar.update(len(batch))
            readings = {f"reading/{key}": torch.cat([batch[key] for batch in batches]) for key in batches[0]}
            save_tensors(folder / name, KIND, {"w": w, **readings}, {})


def read_dataset(folder: Path) -> Dataset:
    """Samples that the attribute function could not read are left out."""
    description = DatasetDescription.read(folder / DESCRIPTION)
    if not all((folder / name).exists() for name in description.shards()):
        raise StyleFlowError(
            f"The data set in {folder} is unfinished. Run the same `styleflow dataset` again."
        )
    shards = [load_tensors(folder / name, KIND)[0] for name in description.shards()]
    columns = {key: torch.cat([shard[key] for shard in shards]) for key in shards[0]}
    readable = torch.cat(list(columns.values()), 1).isfinite().all(1)
    w = columns.pop("w")[readable]
    readings = {key.removeprefix("reading/"): column[readable] for key, column in columns.items()}
    return Dataset(w, readings, description.signature)
