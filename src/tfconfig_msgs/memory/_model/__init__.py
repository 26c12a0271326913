"""Allocations and frees in order, from whichever reader, and the figures that follow."""
