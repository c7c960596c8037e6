"""The session file and exports."""
