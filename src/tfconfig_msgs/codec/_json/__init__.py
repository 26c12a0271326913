"""JSON, and the dicts that it is read through."""
