"""Greedy feature selection, independent of how a feature model is scored."""

from collections.abc import Callable, Sequence

from transparse.core.progress import Progress
from transparse.features.expression_parser import Expression
from transparse.features.feature_model import FeatureModel

# Takes feature models and a title for the progress bar, and returns one score per model.
ScoreFunction = Callable[[Sequence[FeatureModel], str], list[float]]


class GreedyFeatureSearch:
    def __init__(
        self,
        initial_features: FeatureModel,
        all_features: FeatureModel,
        compute_scores: ScoreFunction,
        min_gain: float,
        progress: Progress,
    ) -> None:
        self.features, self.all_features = initial_features, all_features
        self.compute_scores, self.min_gain, self.progress = compute_scores, min_gain, progress
        (self.start_score,) = compute_scores([initial_features], "Scoring the initial features")
        self.best_score = self.start_score
        progress.log_message(f"{len(initial_features)} features score {self.best_score:.2f}.")

    def run(self, direction: str, max_rounds: int) -> None:
        for _ in range(max_rounds):
            previous_features = self.features
            if direction != "backward":
                unused = [feature for feature in self.all_features if feature not in self.features]
                self._run_sweep(unused, "Forward")
            if direction != "forward":
                self._run_sweep(list(self.features), "Backward")
            if self.features == previous_features:
                return

    def _run_sweep(self, candidates: list[Expression], title: str) -> None:
        """Score toggling each candidate separately, then apply the improvements, best first."""
        candidates = list(filter(self._toggle_feature, candidates))  # never drop the last feature
        baseline_score = self.best_score
        scores = self.compute_scores(list(map(self._toggle_feature, candidates)), title)
        ranking = sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])
        for separate_score, feature in ranking:
            features = self._toggle_feature(feature)
            if separate_score - baseline_score < self.min_gain or not features:
                return
            # Score again, because an earlier change in this sweep may have made this one redundant.
            (score,) = self.compute_scores([features], title)
            if score - self.best_score >= self.min_gain:
                change = "with" if feature in features else "without"
                self.progress.log_message(f"{score:.2f} {change} {feature}")
                self.features, self.best_score = features, score

    def _toggle_feature(self, toggled: Expression) -> FeatureModel:
        """Return the current features with `toggled` added or removed.

        They are in the order of `all_features`, so that equal sets have equal cache keys.
        """
        selected = self.features.keys() ^ {toggled}
        return {
            feature: usage for feature, usage in self.all_features.items() if feature in selected
        }
