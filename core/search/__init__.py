"""The search for modes, and for the chains' first positions."""
