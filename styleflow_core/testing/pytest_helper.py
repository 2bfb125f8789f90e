"""The checks as pytest tests."""

from collections.abc import Callable, Sequence

from styleflow_core.domain.declaration import Domain
from styleflow_core.testing.check import Check
from styleflow_core.testing.contract import checks_for


def contract_test(
    domain: str | Domain, model: str | None = None, labellers: Sequence[str] = ()
) -> Callable[[Check], None]:
    """A test with one case for each check. Give it a name that pytest collects."""
    import pytest  # `styleflow plugin check` works without it

    @pytest.mark.parametrize("check", checks_for(domain, model, labellers), ids=lambda check: check.name)
    def test(check: Check) -> None:
        outcome = check.run()
        if outcome.error:
            raise outcome.error
        if outcome.status == "skipped":
            pytest.skip(f"{check.name}: {outcome.reason}")

    return test
