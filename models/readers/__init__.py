"""Convert files to messages. `inputs.read_documents` is the entry point, and `formats/` has one module per format."""
