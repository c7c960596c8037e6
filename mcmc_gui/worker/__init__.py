"""The worker process, which samples and computes plot data, and its protocol. No Qt."""
