"""Add attributes to a model, from a few example pictures."""
