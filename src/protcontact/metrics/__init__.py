"""Scores of predictions against native structures."""

from protcontact.metrics.contacts import precision

__all__ = ["precision"]
