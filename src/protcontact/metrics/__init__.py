"""Scores of predictions: contacts against native structures, and residues against labels."""

from protcontact.metrics.contacts import precision
from protcontact.metrics.residues import (
    OperatingPoint,
    at_best_correlation,
    at_true_positive_rate,
    average_precision,
    mean_protein_auc,
    pooled_auc,
    success_rate,
)

__all__ = [
    "OperatingPoint",
    "at_best_correlation",
    "at_true_positive_rate",
    "average_precision",
    "mean_protein_auc",
    "pooled_auc",
    "precision",
    "success_rate",
]
