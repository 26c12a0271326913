"""What is made of steps for others to read: the report, its plot, and traces."""
