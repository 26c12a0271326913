"""The generator: descriptors become one plain model, which each renderer turns into files."""
