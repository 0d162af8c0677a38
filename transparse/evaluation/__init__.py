"""Evaluation metrics that match the official scorers of the CoNLL shared tasks."""

from transparse.evaluation.scores import evaluate

__all__ = ["evaluate"]
