"""The forms in which the user chooses a target, methods and settings."""
