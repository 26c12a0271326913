"""Which type a message is of, where nobody says."""
