"""A formula and a table as a target: the parser, the least-squares search and assumed priors."""
