"""A reader for each format. Each gives the model, and nothing after them knows a format."""
