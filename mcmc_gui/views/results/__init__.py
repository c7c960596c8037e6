"""The right-hand column: the comparison, the verdicts and the parameters."""
