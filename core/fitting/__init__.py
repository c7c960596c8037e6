"""Fits the learned proposal q to the points that were evaluated."""
