import numpy as np
import pytest
from sklearn import metrics as peer

from protcontact import InputError, metrics


@pytest.fixture(params=range(3))
def proteins(request):
    generator = np.random.default_rng(request.param)
    labels = [generator.choice([1, 0, 0, 0, -1], size) for size in (40, 90, 60)]
    labels.append(np.zeros(9, int))
    # Rounding makes ties.
    return [(generator.random(len(own)) + 0.3 * own).round(1) for own in labels], labels


def scored(scores, labels):
    return labels[labels >= 0], scores[labels >= 0].astype(np.float32)


def test_curves_agree_with_scikit_learn(proteins):
    pooled = scored(*map(np.concatenate, proteins))
    assert metrics.pooled_auc(*proteins) == pytest.approx(peer.roc_auc_score(*pooled))
    precision = peer.average_precision_score(*pooled)
    assert metrics.average_precision(*proteins) == pytest.approx(precision)
    each = [peer.roc_auc_score(*scored(*pair)) for pair in list(zip(*proteins, strict=True))[:3]]
    assert metrics.mean_protein_auc(*proteins) == pytest.approx(np.mean(each))


def test_operating_points_agree_with_scikit_learn(proteins):
    labels, scores = scored(*map(np.concatenate, proteins))
    point = metrics.at_true_positive_rate(*proteins, 0.4)
    calls = scores >= point.threshold
    assert (scores > point.threshold)[labels == 1].mean() < 0.4 <= point.true_positive_rate
    assert point.false_positive_rate == pytest.approx(calls[labels == 0].mean())
    assert point.accuracy == pytest.approx(peer.accuracy_score(labels, calls))
    assert point.precision == pytest.approx(peer.precision_score(labels, calls))
    best = max(np.unique(scores), key=lambda cut: peer.matthews_corrcoef(labels, scores >= cut))
    assert metrics.at_best_correlation(*proteins).threshold == best


def test_ranking_whole_proteins_locates_nothing():
    scores, labels = [[0.7] * 3, [0.1] * 7], ["100", "100000-"]
    assert metrics.pooled_auc(scores, labels) > 0.6
    assert metrics.mean_protein_auc(scores, labels) == 0.5
    assert metrics.success_rate(scores, labels) == 0


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [
        ([[0.1, 0.2]], [[1, 0, 0]], "2 residues but 3 labels"),
        ([[0.1, 0.2]], [], "1 proteins but 0"),
        ([[0.1, 0.2]], [[1, 2]], "must be 1, 0 or -1"),
        ([[0.1, 0.2]], [[0, 0]], "no residue is labelled 1"),
        ([[0.1, np.nan]], [[1, 0]], "NaN"),
        ([0.1, 0.2], [1, 0], "one array of scores for each protein"),
    ],
)
def test_bad_input(scores, labels, message):
    with pytest.raises(InputError, match=message):
        metrics.pooled_auc(scores, labels)
