"""Open any program's latent file for a generator, or say why it does not fit."""

from collections.abc import Iterable
from pathlib import Path

from torch import Tensor

from styleflow_core.api.saved_latent import SavedLatent, read_saved_latent
from styleflow_core.checkpoints.latents import read_latents
from styleflow_core.errors import StyleFlowError
from styleflow_core.networks.generator import Generator, StagedGenerator
from styleflow_core.networks.signatures import signature_of
from styleflow_core.projection.latent_prior import LatentPrior

FARTHEST = 1.5  # deviations; see `LatentPrior.distance`
ENERGY_RATIO = 5


def open_latents(
    path: Path, generator: Generator, other_models: Iterable[str] = ()
) -> tuple[Tensor, SavedLatent | None]:
    """The codes (N, rows, width), and the rest of the file if it is one of ours."""
    saved = read_saved_latent(path)
    if saved and not saved.record.signature.same_or_tuned(signature_of(generator)):
        made_with = f"the model {saved.record.model!r} of {saved.record.domain}"
        raise StyleFlowError(
            f"{path} was made with {made_with}, which has another generator. Open it with that one."
        )
    codes = read_latents(path, rows=generator.rows, width=generator.w_dim).to(generator.w_avg.device)
    if not saved and not generator.draws_distant_codes and _any_distant(codes, generator):
        choices = [*(f"--model {name}" for name in other_models), "--generator with its own checkpoint"]
        raise StyleFlowError(
            f"{path} was made for another generator, and this one would draw it as a smear. Use {' or '.join(choices)}."
        )
    return codes, saved


def _any_distant(codes: Tensor, generator: Generator) -> bool:
    if max(map(LatentPrior.of(generator).distance, codes)) > FARTHEST:
        return True
    if not isinstance(generator, StagedGenerator):
        return False
    # With no demodulation, small departures in every row multiply up, and the features die out or explode.
    usual = generator.features(generator.broadcast(generator.w_avg[None])).norm()
    return any(
        not 1 / ENERGY_RATIO < generator.features(ws).norm() / usual < ENERGY_RATIO for ws in codes.split(1)
    )
