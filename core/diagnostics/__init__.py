"""Arrays in, numbers out. Nothing here knows about samplers."""
