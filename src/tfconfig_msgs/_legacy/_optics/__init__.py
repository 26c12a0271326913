"""Named by pickles of 0.1.0."""
