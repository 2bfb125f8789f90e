"""The paper's metrics, its baselines and its ablations."""
