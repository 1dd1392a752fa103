"""The contact predictor: its network, training and weights."""
