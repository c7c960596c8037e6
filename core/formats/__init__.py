"""The session file, exports, and other programs' chains."""
