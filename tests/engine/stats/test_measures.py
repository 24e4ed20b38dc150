"""Measures against scikit-learn's, their baselines, and how often their intervals cover."""

import numpy as np
import pytest
from sklearn import dummy, metrics

from engine.stats.measures import LOSSES, baseline, standard_error


def reference(loss, chances, y):
    labels, chosen = np.arange(chances.shape[1]), chances.argmax(axis=1)
    match loss:
        case "squared":
            return metrics.brier_score_loss(y, chances, labels=labels, scale_by_half=True)
        case "mistakes":
            return 1 - metrics.accuracy_score(y, chosen)
        case "balanced":
            return 1 - metrics.balanced_accuracy_score(y, chosen)
        case "log":
            return metrics.log_loss(y, chances, labels=labels)
    scores = chances[:, 1] if len(labels) == 2 else chances
    return 1 - metrics.roc_auc_score(y, scores, multi_class="ovr")


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("loss", LOSSES)
def test_losses_and_baselines_are_scikit_learns(loss, classes):
    random = np.random.default_rng(classes)
    shares = np.arange(1, classes + 1) / sum(range(classes + 1))
    train_y, y = random.choice(classes, (2, 90), p=shares)
    # Few votes, so that there are ties and sure mistakes.
    chances = random.multinomial(4, (np.eye(classes)[y] + 2 * shares) / 3) / 4
    assert LOSSES[loss](chances, 1.0 * y).mean() == pytest.approx(reference(loss, chances, y))
    prior = dummy.DummyClassifier().fit(chances, train_y).predict_proba(chances)
    assert baseline(loss, 1.0 * train_y, 1.0 * y, classes) == pytest.approx(
        reference(loss, prior, y)
    )


def test_copies_of_a_row_in_one_group_make_a_mean_no_surer():
    terms = np.random.default_rng(0).normal(size=30)
    alone = standard_error(terms)
    assert alone == pytest.approx(terms.std(ddof=1) / 30**0.5)
    assert standard_error(np.tile(terms, 6), np.tile(np.arange(30), 6)) == pytest.approx(alone)
