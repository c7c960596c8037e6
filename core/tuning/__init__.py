"""One learning rule a file."""
