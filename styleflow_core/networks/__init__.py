"""Generators, previews, encoders and the attribute network."""
