"""A stand-in for a slow log density: how it is learned, and how it is audited."""
