"""The tools' plumbing, which knows nothing of messages."""
