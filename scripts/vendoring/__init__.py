"""Takes the schema out of TensorFlow's wheels and writes it as text."""
