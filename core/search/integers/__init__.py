"""The search for modes where some parameters are integers. docs/integers.md describes it."""
