import io

import numpy as np
import pytest
from matplotlib.figure import Figure

from protcontact.contact_map import ContactMap


def test_true_and_false_predictions_lie_below_the_diagonal_at_their_residue_numbers():
    scores, truth = np.zeros((2, 30, 30))
    scores[0, 24], scores[2, 28], scores[3, 29] = 0.9, 0.8, 1
    truth[0, 24], truth[:, 29] = 1, np.nan
    predicted = ContactMap(scores + scores.T, positions=[*range(11, 21), *range(31, 51)])
    given = Figure().subplots()

    ax = predicted.plot(ContactMap(truth + truth.T), ax=given, top=2)

    assert ax is given
    assert (ax.get_xlim(), ax.get_ylim()) == ((10.5, 50.5), (50.5, 10.5))
    marks = {line.get_label(): line.get_xydata().tolist() for line in ax.lines}
    assert (marks["True (1 of top 2)"], marks["False (1 of top 2)"]) == ([[11, 45]], [[13, 49]])
    assert "Not observed" in [text.get_text() for text in ax.get_legend().get_texts()]
    assert ax.images[0].get_array()[0, 34] == pytest.approx(0.9)
    assert ax.images[0].get_array().mask[34, 0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("matrix", [[[1]], np.full((3, 3), np.nan), -1 - np.eye(5), 7 - np.eye(5)])
def test_any_scores_make_a_picture(matrix):
    picture = io.BytesIO()
    ContactMap(matrix).plot(ax=Figure().subplots()).figure.savefig(picture, dpi=30)
    assert picture.getvalue().startswith(b"\x89PNG")
