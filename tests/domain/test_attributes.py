import pytest
from pydantic import ValidationError
from toy_domain import ATTRIBUTES, DOMAIN

import styleflow_core as styleflow
from styleflow_core.networks.attribute_network import AttributeNetwork, NetworkSettings
from styleflow_core.plugin import Binary, Categorical, Continuous, Domain, Implication


def declared(**changes):
    return Domain(**dict(DOMAIN) | changes)


def test_everyday_words_are_values():
    amount = Continuous(name="amount", low=0, high=1, tolerance=0.1)
    assert [amount.target(word, [0.5]) for word in ("true", "No", "on")] == [[1], [0], [1]]
    paint = Categorical(name="paint", choices=("red", "grey"), synonyms={"gray": "grey"})
    assert paint.target("Gray", [1, 0]) == [0, 1]
    with pytest.raises(styleflow.StyleFlowError):
        DOMAIN.attribute("level").target("true", [0])


def test_an_implication_of_a_categorical_attribute_goes_by_the_choice(toy):
    rule = Implication(when="hue", among=("blue",), then={"lit": 0})
    folder = toy.domain.models["bands"]
    editor = styleflow.load(declared(implications=(rule,)), folder, device="cpu").parts.editor
    assert editor.with_implied({"hue": [0, 0, 1]}, {"lit": [1]})["lit"] == [0]
    assert "lit" not in editor.with_implied({"hue": [1, 0, 0]}, {"lit": [1]})


@pytest.mark.parametrize(
    "condition",
    [{"when": "hue", "above": 0.5}, {"when": "glow", "below": 0}, {"when": "hue", "among": ("pink",)}],
)
def test_an_implication_that_cannot_be_read_is_refused(condition):
    with pytest.raises(ValidationError, match=condition["when"]):
        declared(implications=(Implication(**condition, then={"lit": 0}),))


@pytest.mark.parametrize(
    "changed",
    [
        Categorical(name="hue", choices=("blue", "green", "red")),
        Binary(name="lit", labels=("bright", "dark")),
    ],
)
def test_files_are_refused_once_their_numbers_mean_something_else(toy, toy_folder, tmp_path, changed):
    toy.from_seed(1).save_latent(tmp_path / "a.npz")
    settings = NetworkSettings(backbone="test_resnet", picture_size=(32, 32), input_size=(32, 32))
    AttributeNetwork(ATTRIBUTES, settings).save(tmp_path / "a.safetensors")
    attributes = tuple(changed if each.name == changed.name else each for each in ATTRIBUTES)
    model = styleflow.load(declared(attributes=attributes), toy_folder, device="cpu")
    for use in (
        lambda: model.from_seed(1).edit(level=1),
        lambda: model.from_latent(tmp_path / "a.npz"),
        lambda: AttributeNetwork.load(tmp_path / "a.safetensors", attributes),
    ):
        with pytest.raises(styleflow.StyleFlowError, match=f"made when {changed.name} was"):
            use()
