from styleflow_core.testing import contract_test

test_contract = contract_test("cars")
