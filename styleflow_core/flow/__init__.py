"""The conditional continuous normalizing flow."""
