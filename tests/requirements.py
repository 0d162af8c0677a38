"""Prints the requirements of the package and its extras without upper bounds, for pip."""

import re
import tomllib
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def list_unbounded_requirements():
    lines = chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    return [re.sub(r",<[\d.]+", "", line) for line in lines if not line.startswith("transparse[")]


if __name__ == "__main__":
    print(*list_unbounded_requirements(), sep="\n")
