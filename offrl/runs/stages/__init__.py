"""What each stage does with a pack of its tasks."""

from offrl.runs.stages.base import Stage
from offrl.runs.stages.behaviour import BehaviourStage
from offrl.runs.stages.dataset import DatasetStage
from offrl.runs.stages.estimate import EstimateStage
from offrl.runs.stages.model import ModelStage
from offrl.runs.stages.trial import TrialStage

STAGES: dict[str, Stage] = {
    "behaviour": BehaviourStage(),
    "dataset": DatasetStage(),
    "model": ModelStage(),
    "trial": TrialStage(),
    "estimate": EstimateStage(),
}
