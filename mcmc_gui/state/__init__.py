"""What the window shows and what it may do next. No Qt."""
