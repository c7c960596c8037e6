"""The process that does all heavy work, and the line to it. No Qt."""
