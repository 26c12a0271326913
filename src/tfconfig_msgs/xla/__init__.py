"""XlaService."""
