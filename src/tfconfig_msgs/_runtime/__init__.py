"""What the generated code runs on, and what can be asked of a message of any type."""
