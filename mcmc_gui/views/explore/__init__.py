"""The Explore tab: one chain close up."""
