"""The migration from model format 1 to format 2.

Format 2 stores as explicit properties what format 1 left implicit. The migration sets each to the
behavior that the model was trained with, so its output stays the same, also when it is saved again.
"""

from pathlib import PureWindowsPath
from typing import Any

import attrs

from transparse.core.normalization import FORMAT_1
from transparse.core.options.neural import FORMAT_1_OPTIONS


def upgrade_format_1(entry: dict[str, Any]) -> None:
    """Update one entry of `components` in `model.json`, in place."""
    system, options = entry["vocabularies"]["system"], entry["options"]
    system["normalization"] = attrs.asdict(FORMAT_1)
    if "endings" in system:  # a tagger
        system["restricts_lemmas"] = False
    if "rolesets" in system:
        system["normalizes_stems"] = False
    if "learner" in entry.get("plugins", ()):
        return
    # Format 1 stored the user's directories. PureWindowsPath splits at either separator.
    if "features" in options:
        options["features"] = PureWindowsPath(options["features"]).name
    if (bert := PureWindowsPath(options.get("bert", ""))).anchor:  # so not a name on the hub
        options["bert"] = bert.name
    if entry["learner"] == "pointer":
        options |= FORMAT_1_OPTIONS
