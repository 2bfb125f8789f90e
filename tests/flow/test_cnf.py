import math

import numpy as np
import pytest
import torch

from styleflow_core.domain.attributes import Continuous
from styleflow_core.flow.attribute_flow import AttributeFlow
from styleflow_core.flow.authors import load_authors_flow
from styleflow_core.flow.cnf import ConditionalFlow, FlowSettings, Solver
from styleflow_core.plugin import Domain, StyleFlowError
from styleflow_core.training.dataset import Dataset
from styleflow_core.training.flow import FlowTraining, train_flow
from styleflow_core.training.loop import seeded

A = Continuous(name="a", low=-2, high=2, tolerance=0.1)
CPU = torch.device("cpu")
TIGHT = Solver(tolerance=1e-7)


def curved(count, seed):
    """w0 follows a², and w1's spread grows with a. Gives w, a and the true ln p(w | a)."""
    with seeded(seed):
        a, noise = 3 * torch.rand(count, 1) - 1.5, torch.randn(count, 2)
    deviation = torch.cat([0.3 + 0 * a, 0.5 * (0.6 * a).exp()], 1)
    w = torch.cat([a.square(), a], 1) + deviation * noise
    return w, a, (-0.5 * noise.square() - deviation.log() - 0.5 * math.log(2 * math.pi)).sum(1)


def trained(tmp_path, **training):
    w, a, _ = curved(4000, 0)
    return train_flow(
        Dataset(w, {"a": a}, None), [A], FlowTraining(**training), tmp_path / "f.safetensors", CPU
    )[0]


def divergence(flow):
    w, a, truth = curved(1000, 1)
    return (truth - flow.cnf.log_likelihood(w, a, probes=None, tolerance=1e-4)).mean().item()


def random_flow(whitened):
    with seeded(0):
        flow = ConditionalFlow(FlowSettings(width=3, conditions=2, hidden=(8,), whitened=whitened))
        flow.fit_normalisation(torch.randn(50, 3) * torch.tensor([1, 2, 0.3]), torch.randn(50, 2) + 1)
        for parameter in flow.parameters():
            parameter.data += 0.3 * torch.randn_like(parameter)
        return flow.eval(), torch.randn(4, 3), torch.randn(4, 2)


def test_flow_matching_learns_a_known_density_and_its_edits(tmp_path):
    assert divergence(trained(tmp_path, epochs=0.01)) > 0.7  # the linear part alone
    flow = trained(tmp_path, epochs=80, learning_rate=1e-2)
    assert abs(divergence(flow)) < 0.06
    # One deviation above the mean at a = 0 is one deviation above the mean at a = 1.
    z = flow.cnf.to_noise(torch.tensor([[0.3, 0.5]]), torch.zeros(1, 1))
    assert flow.cnf.from_noise(z, torch.ones(1, 1))[0].tolist() == pytest.approx([1.3, 1.91], abs=0.15)


def test_maximum_likelihood_learns_it_too(tmp_path):
    flow = trained(tmp_path, objective="likelihood", epochs=6, batch=200, layers=2, learning_rate=2e-2)
    assert abs(divergence(flow)) < 0.3


@pytest.mark.parametrize("whitened", [True, False])
def test_likelihood_is_the_change_of_variables(whitened):
    flow, w, a = random_flow(whitened)
    jacobian = torch.autograd.functional.jacobian(
        lambda x: flow.to_noise(x[None], a[:1], Solver(steps=64))[0], w[0]
    )
    expected = (
        torch.distributions.Normal(0, 1).log_prob(flow.to_noise(w, a, TIGHT)[0]).sum() + jacobian.slogdet()[1]
    )
    assert flow.log_likelihood(w, a, probes=None)[0].item() == pytest.approx(expected.item(), abs=2e-3)
    with seeded(0):
        assert flow.log_likelihood(w, a, probes=2000)[0].item() == pytest.approx(expected.item(), abs=0.05)


def test_adjoint_gradients_match_finite_differences():
    flow, w, a = random_flow(whitened=False)
    flow.log_likelihood(w, a, probes=None, tolerance=1e-6).sum().backward()
    for parameter in (flow.field.layers[0].layer.weight, flow.sqrt_end_time):
        values = []
        for step in (0.01, -0.02):
            parameter.data.view(-1)[0] += step
            values.append(flow.log_likelihood(w, a, probes=None, tolerance=1e-6).sum().item())
        parameter.data.view(-1)[0] += 0.01
        assert parameter.grad.view(-1)[0].item() == pytest.approx(
            (values[0] - values[1]) / 0.02, rel=0.02, abs=0.01
        )


def test_a_saved_flow_reopens_in_its_own_domain_only(tmp_path):
    flow = trained(tmp_path, epochs=2)
    domain = Domain(name="d", attributes=(A,), attribute_functions={"none": dict})
    w, a, _ = curved(5, 2)
    reopened = AttributeFlow.load(tmp_path / "f.safetensors", domain)
    assert torch.allclose(reopened.cnf.to_noise(w, a), flow.cnf.to_noise(w, a), atol=2e-3)
    stranger = domain.model_copy(update={"attributes": (A.model_copy(update={"name": "b"}),)})
    with pytest.raises(StyleFlowError, match="not a flow for d"):
        AttributeFlow.load(tmp_path / "f.safetensors", stranger)


def test_the_authors_flow_matches_their_program(shared):
    flow = load_authors_flow(shared / "golden/styleflow-authors-layout.pt")
    golden = np.load(shared / "golden/styleflow-authors-layout.expected.npz")
    ws, z, edited = (torch.from_numpy(golden[key]).reshape(18, 512) for key in ("ws", "z", "edited"))
    source, target = (
        torch.from_numpy(golden[key]).reshape(1, 17).expand(18, 17) for key in ("source", "target")
    )
    assert (flow.to_noise(ws, source) - z).abs().max() < 2e-3
    assert (flow.from_noise(z, target) - edited).abs().max() < 2e-3


def test_another_checkpoint_is_not_taken_for_a_flow(tmp_path):
    torch.save({"weight": torch.ones(2)}, tmp_path / "x.pt")
    with pytest.raises(StyleFlowError, match="not a flow"):
        load_authors_flow(tmp_path / "x.pt")
