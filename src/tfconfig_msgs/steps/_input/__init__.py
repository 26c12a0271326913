"""From paths and folders to the model. Nothing outside this folder knows a format."""
