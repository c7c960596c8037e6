"""The numbers that both matplotlib and the window draw. Nothing here draws."""
