"""Panels and dialogs that take the user's choices."""
