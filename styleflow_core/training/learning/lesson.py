"""The steps of `learn`: a reading head, a flow, rows, trial edits and regions."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from torch import Tensor

from styleflow_core.domain.add_ons import FLOW, HEAD, KINDS, LAYERS, SHEET, AddOn
from styleflow_core.domain.attributes import NAME_PATTERN, Attribute, Reading
from styleflow_core.domain.declaration import Domain
from styleflow_core.editing.editor import Editor
from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.models.attribute_functions import JoinedAttributeFunction
from styleflow_core.models.parts import Parts
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.flow import FlowTraining, train_flow
from styleflow_core.training.layer_search import LayerSearch
from styleflow_core.training.learning.effects import measure_effect
from styleflow_core.training.learning.examples import Examples
from styleflow_core.training.learning.folders import LearntFolder
from styleflow_core.training.learning.framed_examples import features_of
from styleflow_core.training.learning.head_fitting import Legibility, fit_head, require_legible
from styleflow_core.training.learning.samples import draw_samples
from styleflow_core.training.learning.trials import Trial, count_same_subjects, save_trials, try_edits

LONGEST_NAME = 40
SAMPLES, MOST_SAMPLES = 1000, 100_000
SEARCH_PICTURES = 4
# So few samples fix the flow's regression well. A larger field, or longer training, would learn them by heart.
FLOW_TRAINING = FlowTraining(layers=2, epochs=10, learning_rate=3e-4)
USABLE, RELIABLE = 1 / 3, 0.8  # of the trial edits


@dataclass(frozen=True)
class Outcome:
    """How well one attribute was learnt."""

    attribute: Attribute
    legibility: Legibility
    trials: int
    switched: int
    """Trial edits that delivered at least half of their change, by the new attribute's own reading."""
    same_subject: int | None
    sheet: Path

    def __str__(self) -> str:
        regions = ", ".join(sorted(self.attribute.effect.regions)) if self.attribute.effect else "the subject"
        kept = "" if self.same_subject is None else f", and {self.same_subject} keep the identity"
        return (
            f"{self.legibility}.\n"
            f"{self.switched} of {self.trials} trial edits switch it by that reading{kept}. Look at {self.sheet}\n"
            f"In a photo it changes: {regions}."
        )


def require_new(domain: Domain, attributes: Sequence[str | Attribute]) -> None:
    taken = {name for attribute in domain.all_attributes for name in (attribute.name, *attribute.aliases)}
    for attribute in attributes:
        if not isinstance(attribute, (str, *KINDS.values())):
            raise StyleFlowError(f"Only a name, or a {' or '.join(KINDS)} attribute, can be learnt.")
        for name in [attribute] if isinstance(attribute, str) else [attribute.name, *attribute.aliases]:
            if not re.fullmatch(NAME_PATTERN, name) or len(name) > LONGEST_NAME:
                raise StyleFlowError(
                    f"{name!r} cannot be an attribute's name. Use up to {LONGEST_NAME} lower-case letters, "
                    "digits and _, starting with a letter."
                )
            if name in taken:
                raise StyleFlowError(f"This model of {domain.name} has {name} already. Choose another name.")
            taken.add(name)
        effect = None if isinstance(attribute, str) else attribute.effect
        if effect and (strangers := effect.regions - set(domain.regions)):
            raise StyleFlowError(f"{min(strangers)} is no region. Choose from: {', '.join(domain.regions)}.")


def learn_add_on(
    base: Parts, examples: Examples, folder: LearntFolder, samples: int | None, *, aligned: bool
) -> list[Outcome]:
    fewest = round(1.5 * base.generator.w_dim)  # or else the flow's whitening is singular
    samples = max(SAMPLES, fewest) if samples is None else samples
    if not fewest <= samples <= MOST_SAMPLES:
        raise StyleFlowError(
            f"--samples cannot be {samples}. With this generator, use {fewest} to {MOST_SAMPLES}."
        )
    conditions = [*base.flow.attributes.values(), *base.domain.added, *examples.attributes]
    head, legibilities = fit_head(*features_of(examples, base, aligned=aligned))
    require_legible(legibilities)
    print("The examples separate. Next come generated pictures, and a search for rows.", file=sys.stderr)
    with TemporaryDirectory() as scratch:
        add_on = AddOn(attributes=tuple(examples.attributes), home=Path(scratch))
        head.save(add_on.folder / HEAD)
        parts = _with(base, add_on)
        data = draw_samples(parts, add_on.attributes, samples)
        flow = train_flow(data, conditions, FLOW_TRAINING, add_on.folder / FLOW, parts.device)[0]
        _search_rows(parts, Editor(parts.domain, flow, parts.layer_map), add_on)
        trials = {attribute.name: try_edits(parts, attribute) for attribute in add_on.attributes}
        if shown := [trial for each in trials.values() for trial in each]:
            save_trials(shown, add_on.folder / SHEET)
        sheet = folder.place_of(add_on) / SHEET
        for attribute in add_on.attributes:
            if fault := _not_drawn(attribute, trials[attribute.name], data, USABLE):
                folder.copy(add_on, [SHEET])
                seen = f" The trials are in {sheet}" if shown else ""
                raise StyleFlowError(
                    f"The generator cannot draw the difference, so no model was written. {fault}{seen}"
                )
            if fault := _not_drawn(attribute, trials[attribute.name], data, RELIABLE):
                warn(f"Some edits will fall short. {fault}")
        attributes = [_with_effect(parts, each, trials[each.name]) for each in add_on.attributes]
        folder.write(add_on.model_copy(update={"attributes": tuple(attributes)}))
    return [
        Outcome(
            attribute,
            legibility,
            len(tried),
            sum(t.switched for t in tried),
            count_same_subjects(parts, tried),
            sheet,
        )
        for attribute, legibility, tried in zip(attributes, legibilities, trials.values(), strict=True)
    ]


def _with(base: Parts, add_on: AddOn) -> Parts:
    add_ons, names = (*base.manifest.add_ons, add_on), base.attribute_function.names
    domain = base.domain.with_added(add_ons)
    return replace(
        base,
        domain=domain,
        manifest=base.manifest.model_copy(update={"add_ons": add_ons}),
        attribute_function=JoinedAttributeFunction(domain, names, base.device, add_ons),
        loaded_generator=base.generator,
    )


def _search_rows(parts: Parts, editor: Editor, add_on: AddOn) -> None:
    def read(picture: Tensor) -> Mapping[str, Reading]:
        readings = parts.attribute_function.one(picture)
        return {name: readings[name] for name in editor.flow.attributes}

    found = LayerSearch(editor, parts.preview, read, SEARCH_PICTURES).run(add_on.names)
    found.model_copy(update={"signature": parts.signature}).write(add_on.folder / LAYERS)


def _not_drawn(attribute: Attribute, trials: Sequence[Trial], data: Dataset, share: float) -> str | None:
    """Why, if fewer than that share of the trials switched."""
    switched = sum(trial.switched for trial in trials)
    if trials and switched >= share * len(trials):
        return None
    readings = data.readings[attribute.name]
    if attribute.words:
        places = readings.argmax(1) if attribute.width > 1 else readings[:, 0].round().long()
        counts = places.bincount(minlength=len(attribute.words))
        seen = f"{counts.min()} read as {attribute.words[counts.argmin()]}"
    else:
        seen = f"all read between {readings.min():.3g} and {readings.max():.3g}"
    return (
        f"{switched} of {len(trials)} trial edits switched {attribute.name}; of {len(readings)} generated pictures, "
        f"{seen}. It may be rare in what the generator was trained on, or tied to another attribute."
    )


def _with_effect(parts: Parts, attribute: Attribute, trials: Sequence[Trial]) -> Attribute:
    if attribute.effect:
        return attribute
    effect = measure_effect(parts, attribute, [trial for trial in trials if trial.switched])
    return attribute.model_copy(update={"effect": effect})
