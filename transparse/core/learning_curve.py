"""A stage's dev score as training proceeds. The field names are keys in `model.json`."""

from typing import Literal

import attrs


@attrs.frozen
class CurvePoint:
    step: int  # in the curve's unit
    score: float
    loss: float | None = None  # per training word


@attrs.frozen
class LearningCurve:
    """The unit is `epoch`, or `words` for models that were trained on subsets of the corpus."""

    unit: Literal["epoch", "words"]
    points: list[CurvePoint]
