"""A reader for each format. `files.py`, a level up, lists them."""
