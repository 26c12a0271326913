"""Literals: a message's bytes in source code, as digits, or as other programs print them."""
