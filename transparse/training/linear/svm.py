"""The SVM of Călăcean and Nivre (2009), in the explicit feature space of its quadratic kernel.

Over binary features, (γ x·y + r)² is a dot product over a constant, the single features and their
pairs. So LIBLINEAR can train it, and parsing needs no support vectors. LIBSVM finds the paper's
exact solution, which is converted to weights in the same space.
"""

from math import sqrt

from transparse.core.errors import OptionError
from transparse.core.options import SvmOptions
from transparse.core.progress import format_duration
from transparse.models.linear.one_vs_one import MAX_ONE_VS_ONE_CLASSES
from transparse.systems.base import System
from transparse.training.learner import Task
from transparse.training.linear import libsvm
from transparse.training.linear.liblinear import Liblinear

_WARNING_THRESHOLD_SECONDS = 600


class Svm(Liblinear):
    uses_feature_pairs, explores_after_tagger = True, False
    parallel_memory_budget = 2.5e9  # its label classifiers are too slow to be solved one at a time
    options: SvmOptions

    def __init__(self, system: type[System], options: SvmOptions) -> None:
        super().__init__(system, options)
        if options.solver == "libsvm":
            if options.min_count > 1:
                raise OptionError("libsvm is exact, and takes no min_count")
            self.score_kind, self.solver = "votes", libsvm.solve_with_libsvm

    def check_resource_limits(self, task: Task, example_count: int, run_count: int) -> None:
        if self.score_kind != "votes":
            return
        system = task.system
        move_class_count = (
            0 if system.points else len(system.moves) * (1 + self.options.joint_labels)
        )
        if max(move_class_count, *map(len, system.label_sets)) > MAX_ONE_VS_ONE_CLASSES:
            raise OptionError(
                f"libsvm takes at most {MAX_ONE_VS_ONE_CLASSES} classes; use --solver liblinear"
            )
        seconds = run_count * libsvm.estimate_seconds(example_count, len(self.features))
        if seconds > _WARNING_THRESHOLD_SECONDS:
            task.progress.log_message(
                f"LIBSVM's time is quadratic in the corpus size: expect {format_duration(seconds)} "
                "or more. --solver liblinear trains the same kernel far faster."
            )

    def get_feature_scales(self) -> tuple[float, ...]:
        gamma, r = self.options.gamma, self.options.coef0
        return r, sqrt(gamma**2 + 2 * gamma * r), sqrt(2) * gamma
