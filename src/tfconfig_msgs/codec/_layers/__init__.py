"""Changes to a message: overlays, and edits by path."""
