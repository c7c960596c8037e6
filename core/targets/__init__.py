"""What is sampled: built-ins, users' functions and model files."""
