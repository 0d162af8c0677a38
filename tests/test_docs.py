"""The manual's examples run, its links resolve, and its references are complete and current."""

import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import attrs
import pytest

import transparse
from tests.support import SAMPLE
from tests.tutorial_downloads import OFFLINE_ENVIRONMENT, create_downloads
from transparse import plugin
from transparse.core.options.linear import LIBSVM_DEFAULTS
from transparse.core.options.neural import FINE_TUNING, PRESETS
from transparse.inference import registry

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for pattern in ("README.md", "CHANGELOG.md", "docs/*.md", "experiments/*/README.md")
    for path in sorted(ROOT.glob(pattern))
}
README, TUTORIAL, OPTIONS_PAGE = "README.md", "docs/tutorial.md", "docs/options.md"
INTERPRETERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}  # `shell` blocks are not run

OPTION_SECTIONS = {
    "Systems": registry.SYSTEMS.builtin_entries,
    "Linear learners": {
        name: entry
        for name, entry in registry.LEARNERS.builtin_entries.items()
        if name != "pointer"
    },
    "pointer": {"pointer": registry.LEARNERS.builtin_entries["pointer"]},
}
IMPLIED_DEFAULTS = {
    "pointer": PRESETS | {"fine-tuning": FINE_TUNING},
    "svm": {"libsvm": LIBSVM_DEFAULTS},
}


def read_page(page):
    return PAGES[page].read_text("utf-8")


def extract_script(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return "".join(re.findall(pattern, read_page(page), re.MULTILINE | re.DOTALL))


def run_examples(page, directory):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": search_path, "XDG_CACHE_HOME": str(directory / "cache")}
    environment |= OFFLINE_ENVIRONMENT
    for language, interpreter in INTERPRETERS.items():
        if script := extract_script(page, language):
            if page == TUTORIAL:  # with the default, the folds would take most of the time
                script = script.replace("--with-tagger", "--with-tagger --tagger-folds 2")
            command = [*interpreter, script]
            result = subprocess.run(command, capture_output=True, cwd=directory, env=environment)
            assert result.returncode == 0, f"{page}: {result.stderr.decode()}"


def copy_samples(directory):
    for path in SAMPLE.glob("*.conll*"):
        shutil.copy(path, directory / path.name.partition("-")[2])


@pytest.fixture(scope="module")
def tutorial_directory(tmp_path_factory):
    """The files that the tutorial creates, which the other pages' examples use."""
    directory = tmp_path_factory.mktemp("tutorial")
    copy_samples(directory)
    create_downloads(directory)
    run_examples(TUTORIAL, directory)
    return directory


def test_readme_examples_run(tmp_path):
    copy_samples(tmp_path)
    run_examples(README, tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page not in (README, TUTORIAL)
        and any(extract_script(page, language) for language in INTERPRETERS)
    ],
)
def test_examples_run_after_the_tutorial(page, tutorial_directory, tmp_path):
    shutil.copytree(tutorial_directory, tmp_path, dirs_exist_ok=True)
    run_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\(([^:)#]*)#?([^:)]*)\)", read_page(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
        assert not anchor or anchor in anchors, target


@pytest.mark.parametrize(
    ("module", "pages"),
    [(transparse, ["docs/python.md", "docs/extending.md"]), (plugin, ["docs/extending.md"])],
    ids=["transparse", "plugin"],
)
def test_every_export_is_documented(module, pages):
    prose = re.sub(r"```.*?```", "", "".join(map(read_page, pages)), flags=re.DOTALL)
    documented = re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", prose)))
    assert set(module.__all__) - set(documented) == set()


def format_default(field, owner):
    implied = [
        f"{condition} `{values[field.name]}`"
        for condition, values in IMPLIED_DEFAULTS.get(owner, {}).items()
        if values.get(field.name, field.default) != field.default
    ]
    default = "none" if field.default == "" else f"`{field.default}`"
    return f"{default} ({', '.join(implied)})" if implied else default


def format_option_rows(entries):
    """Yield one table row per option. Components that share an option share its row."""
    owners_by_option = defaultdict(lambda: defaultdict(list))
    for owner, entry in entries.items():
        for field in attrs.fields(entry.options):
            choices = ", ".join(f"`{choice}`" for choice in field.metadata["choices"])
            meaning = field.metadata["help"] + (f" One of {choices}." if choices else "")
            owners_by_option[field.name, meaning][format_default(field, owner)].append(owner)
    for (name, meaning), owners_by_default in owners_by_option.items():
        defaults = "; ".join(
            default if len(owners) == len(entries) else f"{', '.join(owners)}: {default}"
            for default, owners in owners_by_default.items()
        )
        yield f"| `{name}` | {defaults} | {meaning} |\n"


def format_option_tables():
    return "".join(
        f"\n## {title}\n\n| Option | Default | Meaning |\n|---|---|---|\n"
        + "".join(format_option_rows(entries))
        for title, entries in OPTION_SECTIONS.items()
    )


def test_options_page_is_current():
    """To regenerate the page: python -m tests.test_docs"""
    assert read_page(OPTIONS_PAGE).endswith(format_option_tables())


if __name__ == "__main__":
    introduction = read_page(OPTIONS_PAGE).partition("\n## ")[0]
    PAGES[OPTIONS_PAGE].write_text(introduction + format_option_tables(), "utf-8")
