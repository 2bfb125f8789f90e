"""A new plugin's package, written from the files in `template/`."""
