"""The learner behind each kind of model."""

from engine.data.dataset import Dataset
from engine.learners.adaboost import adaboost_learner
from engine.learners.grown import BoostedLearner, GrownLearner
from engine.learners.learner import Learner
from engine.scene.adapted_models import AdaBoost, AdaptedModel
from engine.scene.models import Boosting, GrownModel, Model


def learner_for(model: Model, dataset: Dataset, seed: int) -> Learner:
    if isinstance(model, Boosting):
        return BoostedLearner(model, dataset, seed)
    if isinstance(model, GrownModel):
        return GrownLearner(model, dataset, seed)
    if isinstance(model, AdaBoost) and model.bagged:
        from engine.learners.bagged_adaboost import BaggedAdaBoost  # Late, as the adapter is.

        return BaggedAdaBoost(model, dataset, seed)
    if isinstance(model, AdaBoost):
        return adaboost_learner(model, dataset, seed)
    assert isinstance(model, AdaptedModel)
    from engine.learners.adapter import adapted_learner  # Late: the first plot does not need it.

    return adapted_learner(model, dataset, seed)
