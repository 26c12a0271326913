"""Out-of-memory texts: what they state, the cause, and what can help."""
