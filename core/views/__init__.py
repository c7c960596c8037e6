"""The numbers behind the window's plots, so that the window computes none. No drawing here."""
