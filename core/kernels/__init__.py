"""Compiled code: the one accept/reject loop, and a file for each move."""
