"""From distance logits to what users get."""

import numpy as np
from torch import Tensor

from protcontact.alignment import Alignment
from protcontact.contact_map import ContactMap
from protcontact.contacts.bins import CONTACT_BINS, casp_distribution
from protcontact.learning.devices import predicting
from protcontact.metrics.confidence import expected_precision

# Chosen on the validation chains, with ESM-2 reading them forwards and backwards.
_SHARE_PER_CONFIDENCE = 4.0
_SHARE_LIMITS = (0.3, 0.9)


def as_contact_map(logits: Tensor, alignment: Alignment) -> ContactMap:
    """Turn distance logits into contact probabilities and CASP's distance distribution."""
    with predicting():
        distances = casp_distribution(logits.softmax(-1)).clamp_(max=1).cpu().numpy()
    distances[np.diag_indices(alignment.length)] = np.eye(1, distances.shape[-1])
    contacts = np.minimum(distances[..., 0] + distances[..., 1] + distances[..., 2], 1)
    return ContactMap(
        contacts,
        alignment.query,
        positions=alignment.positions,
        distances=distances,
        confidence=expected_precision(contacts, alignment.positions),
    )


def blend(logits: Tensor, backup: Tensor, alignment: Alignment) -> Tensor:
    """Average two networks' logits, leaning to the one that is surer of its top L contacts."""
    own, other = (
        expected_precision(
            contact_logits(each).sigmoid().cpu().numpy(), alignment.positions, divisor=1
        )
        or 0.0
        for each in (logits, backup)
    )
    share = np.clip(0.5 + _SHARE_PER_CONFIDENCE * (own - other), *_SHARE_LIMITS)
    return backup.lerp(logits, float(share))


def contact_logits(logits: Tensor) -> Tensor:
    """Return the log-odds of a contact from logits over the fine bins."""
    return logits[..., :CONTACT_BINS].logsumexp(-1) - logits[..., CONTACT_BINS:].logsumexp(-1)
