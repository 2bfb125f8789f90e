"""The `styleflow` command: a thin shell over the Python interface."""
