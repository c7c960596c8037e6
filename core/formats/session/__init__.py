"""The .mcmc session file. docs/session-format.md specifies it."""
