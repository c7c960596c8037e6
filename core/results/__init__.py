"""Plain records of what a run produced."""
