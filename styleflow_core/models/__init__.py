"""A model folder: its parts, loading, what belongs to what, and the pictures that it makes."""
