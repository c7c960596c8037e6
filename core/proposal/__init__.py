"""The learned proposal q and the tabulated marginals: their densities, and draws from them."""
