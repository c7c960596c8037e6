"""The desktop window: a thin client of the public names in `core`."""
