"""The default learner: a linear SVM (Crammer and Singer 2001) over the listed features."""

from collections.abc import Callable
from typing import Any

from transparse.core.options import LiblinearOptions
from transparse.features.extractor import FeatureExtractor
from transparse.models.linear.scorer import LinearScorer
from transparse.models.linear.weight_table import Classifier, SparseWeights
from transparse.training.learner import Task
from transparse.training.linear.classifier_learner import ClassifierLearner, sample_sentences
from transparse.training.linear.coarse_classifiers import fit_coarse_classifiers
from transparse.training.linear.design_matrix import SolverJob
from transparse.training.linear.examples import ExampleCollector
from transparse.training.linear.liblinear_solver import solve_with_liblinear
from transparse.training.linear.process_pool import ProcessPool


class Liblinear(ClassifierLearner):
    options: LiblinearOptions
    solver: Callable[[SolverJob], SparseWeights | Classifier] = staticmethod(solve_with_liblinear)
    explores_after_tagger = True

    def compute_solver_defaults(
        self, extractor: FeatureExtractor, word_count: int
    ) -> dict[str, Any]:
        """The constants were tuned on dev data, with 14 to 88 features and several languages."""
        feature_count = len(extractor.features)
        defaults = {
            # With fewer features, each weight must be larger to reach the margin.
            "cost": round(min(0.03 * max(1, 50 / feature_count) ** 1.5, 0.3), 3),
            # A precise solution gains accuracy only on a small corpus, where it takes little time.
            "tolerance": round(min(max(0.1, word_count / 100_000), 0.5), 2),
            "min_count": 1 if word_count * feature_count < 400_000 else 2,
            "coarse_margin": extractor.system.coarse_margin,
        }
        if extractor.system.has_boundaries:  # tuned on English spans; labels need rare features
            defaults |= {"cost": defaults["cost"] / 2, "min_count": 1}
        return {name: value for name, value in defaults.items() if not getattr(self.options, name)}

    def fit_final_scorer(
        self, task: Task, collector: ExampleCollector, pool: ProcessPool
    ) -> LinearScorer:
        """Add coarse classifiers, which need an SVM's margins and a fixed set of moves."""
        options, extractor = self.options, collector.extractor
        if not options.coarse_features or self.score_kind != "local" or task.system.points:
            return super().fit_final_scorer(task, collector, pool)
        example_sets, move_class_counts = collector.build_examples(options.joint_labels)
        scorer = self.fit_scorer(task, extractor, list(example_sets), move_class_counts, pool)
        if collector.prefilter_model:  # it omitted the easy decisions
            sample, collector = sample_sentences(task), ExampleCollector(task.system, extractor)
            collector.add_oracle_examples(sample.sentences, sample.gold)
            example_sets, _ = collector.build_examples(options.joint_labels)
        coarse = fit_coarse_classifiers(task, scorer, example_sets, options.coarse_features, pool)
        margin = options.coarse_margin or task.system.coarse_margin
        return LinearScorer.from_weights(
            extractor,
            move_class_counts,
            scorer.tables,
            self.score_kind,
            coarse_weights=coarse,
            coarse_margin=margin,
        )

    def supports_example_filtering(self) -> bool:
        """Not with joint labels, whose classes would differ between a sample and the corpus."""
        return self.score_kind == "local" and not self.options.joint_labels
