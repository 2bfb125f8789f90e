"""The checks that every domain must pass. In a plugin's tests: `test_contract = contract_test("NAME")`."""

from styleflow_core.testing.check import Check, Outcome
from styleflow_core.testing.contract import checks_for
from styleflow_core.testing.pytest_helper import contract_test

__all__ = ["Check", "Outcome", "checks_for", "contract_test"]
