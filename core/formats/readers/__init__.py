"""Other programs' chains. To add a format, write its reader and list it in formats.py."""

from core.formats.readers.joining import read_chain_files

__all__ = ["read_chain_files"]
