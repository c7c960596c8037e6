"""What a command's exit status means."""

DONE = 0
FAILED = 1
WRONG_USAGE = 2
NOT_TO_BE_TRUSTED = 3
