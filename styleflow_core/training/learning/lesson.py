"""The steps of `learn`: a reading head, directions, a flow, rows, trial edits and regions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from torch import Tensor

from styleflow_core.domain.add_ons import FLOW, HEAD, KINDS, LAYERS, SHEET, AddOn
from styleflow_core.domain.attributes import NAME_PATTERN, Attribute, Reading
from styleflow_core.domain.declaration import Domain, names_of
from styleflow_core.domain.layer_map import LayerMap, Subset
from styleflow_core.editing.editor import Editor
from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.models.attribute_functions import JoinedAttributeFunction
from styleflow_core.models.parts import Parts
from styleflow_core.training.fitting import with_examples
from styleflow_core.training.flow import FlowTraining, train_flow
from styleflow_core.training.layer_search import LayerSearch
from styleflow_core.training.learning.directions import find_directions, require_reach
from styleflow_core.training.learning.effects import measure_effect
from styleflow_core.training.learning.examples import Examples
from styleflow_core.training.learning.folders import LearntFolder
from styleflow_core.training.learning.framed_examples import frame_examples
from styleflow_core.training.learning.head_fitting import SURE, Legibility, fit_head, require_legible
from styleflow_core.training.learning.region_colours import changing_regions
from styleflow_core.training.learning.samples import draw_samples
from styleflow_core.training.learning.trials import Trial, count_same_subjects, save_trials, try_edits

LONGEST_NAME = 40
SEARCH_PICTURES = 4
# The flow's regression does nearly all of the work, so its field is small.
FLOW_TRAINING = FlowTraining(layers=2, epochs=3, learning_rate=3e-4)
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
    example: Sequence[str]
    """The options of `styleflow edit` for a trial that switched."""

    def __str__(self) -> str:
        effect = self.attribute.effect
        regions = ", ".join(sorted(effect.regions - {*effect.keeps})) if effect else "the subject"
        kept = "" if self.same_subject is None else f", and {self.same_subject} keep the identity"
        return (
            f"{self.legibility}.\n"
            f"{self.switched} of {self.trials} trial edits switch it by that reading{kept}. Look at {self.sheet}\n"
            f"In a photo it changes: {regions}."
        )


def require_new(domain: Domain, attributes: Sequence[str | Attribute]) -> None:
    taken = names_of(domain.all_attributes)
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


def learn_add_on(base: Parts, examples: Examples, folder: LearntFolder, *, aligned: bool) -> list[Outcome]:
    held = _flow_to_extend(base, folder)
    framed = frame_examples(examples, base, aligned=aligned)
    head, legibilities = fit_head(framed.examples, framed.features)
    require_legible(legibilities)
    directions = find_directions(base, head.to(base.device), changing_regions(base, framed))
    require_reach(directions, legibilities)
    with TemporaryDirectory() as scratch:
        add_on = AddOn(attributes=tuple(examples.attributes), home=Path(scratch))
        head.save(add_on.folder / HEAD)
        parts, conditions = _with(base, add_on), [*held.attributes.values(), *add_on.attributes]
        data = draw_samples(held, add_on.attributes, directions, parts.signature)
        flow = train_flow(data, conditions, FLOW_TRAINING, add_on.folder / FLOW, parts.device)[0]
        _search_rows(parts, Editor(parts.domain, flow, parts.layer_map), add_on)
        trials = {attribute.name: try_edits(parts, attribute) for attribute in add_on.attributes}
        _judge(trials, add_on, folder)
        attributes = [_with_effect(parts, each, trials[each.name]) for each in add_on.attributes]
        folder.write(add_on.model_copy(update={"attributes": tuple(attributes)}))
    sheet = folder.place_of(add_on) / SHEET
    return [
        Outcome(
            attribute,
            legibility,
            len(tried),
            _switched(tried),
            count_same_subjects(parts, tried),
            sheet,
            _example(tried),
        )
        for attribute, legibility, tried in zip(attributes, legibilities, trials.values(), strict=True)
    ]


def _flow_to_extend(parts: Parts, folder: LearntFolder) -> AttributeFlow:
    """The folder's latest, or else the model's own. Never a plugin's add-on's, which may be uninstalled."""
    flow = parts.editor.of(folder.earlier[-1].names[0]).flow if folder.earlier else parts.flow
    return flow if len(flow.examples) else with_examples(flow, parts)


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
    subsets, falling = (_gentler(each, editor) for each in (found.subsets, found.falling))
    LayerMap(subsets=subsets, falling=falling, signature=parts.signature).write(add_on.folder / LAYERS)


def _gentler(subsets: Mapping[str, Subset], editor: Editor) -> dict[str, Subset]:
    """A first step to a certain reading would go beyond the examples, and a saturated reading would not tell."""
    shares = {name: 1 if coding.standardised else SURE for name, coding in editor.flow.codings.items()}
    return {
        name: Subset(rows=each.rows, gain=round(shares[name] * each.gain, 2))
        for name, each in subsets.items()
    }


def _judge(trials: Mapping[str, Sequence[Trial]], add_on: AddOn, folder: LearntFolder) -> None:
    if shown := [trial for each in trials.values() for trial in each]:
        save_trials(shown, add_on.folder / SHEET)
    for name, tried in trials.items():
        told = f"{_switched(tried)} of {len(tried)} trial edits switched {name}"
        if not tried or _switched(tried) < USABLE * len(tried):
            folder.copy(add_on, [SHEET])
            raise StyleFlowError(
                f"The generator cannot draw the difference, so no model was written: {told}. It may be rare in the "
                f"generator's training pictures, or tied to another attribute. See {folder.place_of(add_on) / SHEET}"
            )
        if _switched(tried) < RELIABLE * len(tried):
            warn(f"Only {told}, so many edits will fall short. More examples may help.")


def _switched(trials: Sequence[Trial]) -> int:
    return sum(trial.switched for trial in trials)


def _example(trials: Sequence[Trial]) -> list[str]:
    trial = next(trial for trial in trials if trial.switched)
    return ["--seed", str(trial.seed), "--set", str(trial.edit.change)]


def _with_effect(parts: Parts, attribute: Attribute, trials: Sequence[Trial]) -> Attribute:
    if attribute.effect:
        return attribute
    effect = measure_effect(parts, attribute, [trial for trial in trials if trial.switched])
    return attribute.model_copy(update={"effect": effect})
