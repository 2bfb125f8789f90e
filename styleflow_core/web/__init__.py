"""The editor in the browser: a thin shell over the Python interface."""
