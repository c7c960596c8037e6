"""The Live tab: every run side by side as it goes."""
