"""The pack engine: what a learner is, where its data sits, and the loop that trains it."""

from offrl.training.learner import Agent, Learner, Metrics, Pretrained
from offrl.training.settings import Choice, Count, Fraction, NonNegative, Positive, Widths, each
from offrl.training.source import Batch, Source

__all__ = [
    "Agent",
    "Batch",
    "Choice",
    "Count",
    "Fraction",
    "Learner",
    "Metrics",
    "NonNegative",
    "Positive",
    "Pretrained",
    "Source",
    "Widths",
    "each",
]
