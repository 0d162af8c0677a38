"""The journal: a file of the scores computed so far, from which a selection resumes."""

import json
from pathlib import Path

import cattrs

from transparse.core.errors import OutputError
from transparse.core.file_io import PathLike, open_atomic_write
from transparse.features.feature_model import FeatureModel, format_feature_model

_JOURNAL_KEY = "transparse select-features"
_ScoresBySignature = dict[str, dict[str, float]]


class ScoreCache:
    def __init__(self, path: PathLike | None, signature: str, overwrite: bool = False) -> None:
        """Load the scores for `signature`, a digest of the data and options. Others are preserved.

        The caller checks `path` with the output guard. `overwrite` discards unreadable content.
        """
        self.path = path
        self.scores_by_signature: _ScoresBySignature = {}
        if path and Path(path).is_file() and (content := Path(path).read_bytes()):
            try:
                stored_scores = json.loads(content)[_JOURNAL_KEY]
                self.scores_by_signature = cattrs.structure(stored_scores, _ScoresBySignature)
            except (ValueError, LookupError, TypeError, AttributeError, cattrs.BaseValidationError):
                if not overwrite:
                    raise OutputError(
                        f"{path}: the journal is damaged; pass --overwrite to replace it"
                    ) from None
        self.scores = self.scores_by_signature.setdefault(signature, {})

    def get_score(self, features: FeatureModel) -> float | None:
        return self.scores.get(format_feature_model(features))

    def add_score(self, features: FeatureModel, score: float) -> None:
        self.scores[format_feature_model(features)] = score
        if self.path:
            content = json.dumps({_JOURNAL_KEY: self.scores_by_signature}, indent=1)
            with open_atomic_write(self.path) as stream:
                stream.write(content.encode())
