"""The paper's metrics, its rivals and its ablations."""
