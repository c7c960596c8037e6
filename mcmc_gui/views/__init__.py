"""The tabs, tables and status bar, which draw the frames that the worker process sends."""
