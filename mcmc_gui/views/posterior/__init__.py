"""The Posterior tab: what one run found."""
