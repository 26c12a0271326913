"""The allocations and frees that a profile holds."""
