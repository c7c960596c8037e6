"""Adaptation between rounds: scales, covariance, move probabilities and the ladder."""
