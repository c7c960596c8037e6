"""What the draws alone do not show: missed tails, missed modes, and the evidence."""
