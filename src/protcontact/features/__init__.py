"""Features of an alignment."""
