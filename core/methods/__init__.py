"""Each method's settings, and what it does between rounds."""
