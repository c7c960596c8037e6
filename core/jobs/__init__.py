"""Rounds on workers, and when to stop."""
