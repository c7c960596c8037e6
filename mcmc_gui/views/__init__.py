"""Plots and tables that show what the child reports."""
