"""Discovery of a corpus's splits, by the CoNLL-2009 shared task's file names or plain ones."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import click

DATA_DIRECTORY = Path(os.environ.get("TRANSPARSE_DATA", "../shared/data"))
DIRECTORY_TYPE = click.Path(file_okay=False, resolve_path=True, path_type=Path)

# A file belongs to the first split with a keyword in its name, so `evaluation-English-ood` is not
# the test split.
_SPLIT_KEYWORDS = {
    "ood": {"ood", "brown"},
    "train": {"train", "training"},
    "dev": {"dev", "devel", "development"},
    "test": {"test", "evaluation"},
}


@dataclass(frozen=True)
class Corpus:
    name: str
    files: dict[str, Path]

    def get_path(self, split: str) -> Path:
        if split not in self.files:
            names = " or ".join(sorted(_SPLIT_KEYWORDS[split]))
            raise click.ClickException(f"{self.name} has no file with {names} in its name")
        return self.files[split]


def find_corpus(directory: Path, suffix: str = "") -> Corpus:
    """Consider only the files with `suffix` in their name, so that it may precede `.gz`."""
    files: dict[str, Path] = {}
    for path in sorted(
        filter(Path.is_file, directory.glob(f"[!.]*{suffix}*" if suffix else "[!.]*"))
    ):
        split = next(
            (
                name
                for name in _SPLIT_KEYWORDS
                if _SPLIT_KEYWORDS[name] & {*split_into_words(path.name)}
            ),
            None,
        )
        if split in files:
            raise click.ClickException(
                f"both {files[split]} and {path} look like the {split} split"
            )
        if split:
            files[split] = path.resolve()
    if not files:
        raise click.ClickException(f"{directory} has no train, dev or test file")
    return Corpus(directory.resolve().name, files)


def split_into_words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())
