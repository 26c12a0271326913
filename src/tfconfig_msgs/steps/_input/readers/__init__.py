"""A reader for each format. `formats.py`, a level up, lists them."""
