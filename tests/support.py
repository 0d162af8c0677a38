"""Corpora, Hypothesis strategies and test doubles that many tests share."""

import os
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import attrs
import numpy as np
import pytest
from hypothesis import strategies as st

import transparse
from transparse import Frame, Role, Sentence

SAMPLE = Path(transparse.__file__).with_name("sample")
RO_TRAIN, RO_TEST = SAMPLE / "ro-train.conllu", SAMPLE / "ro-test.conllu"
EN_TRAIN, EN_TEST = SAMPLE / "en-train.conll09", SAMPLE / "en-test.conll09"

DATA = Path(os.environ.get("TRANSPARSE_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="TRANSPARSE_DATA names no corpora")

SMALL_NETWORK = {
    "word_size": 32,
    "char_filters": 32,
    "encoder_size": 48,
    "encoder_layers": 2,
    "step_size": 32,
    "decoder_size": 32,
    "arc_size": 32,
    "label_size": 24,
    "dropout": 0.1,
    "word_dropout": 0.1,
    "learning_rate": 0.01,
    "epochs": 10,
}


def read_corpus(path):
    return list(transparse.read(path))


def train_role_labeler(sentences=None, **options):
    """Train a small `srl-pointer` network, by default for 3 epochs on 80 sentences."""
    sentences = read_corpus(EN_TRAIN)[:80] if sentences is None else sentences
    options = {"dev": sentences[:20], "epochs": 3, "device": "cpu", "threads": 1} | options
    options = SMALL_NETWORK | options
    return transparse.train(sentences, system="srl-pointer", **options)


def format_flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def get_data_parameters(*patterns):
    """Return a pytest parameter for each path under `DATA` that matches a glob pattern."""
    paths = sorted(path for pattern in patterns for path in DATA.glob(pattern))
    return [pytest.param(path, id=str(path.relative_to(DATA))) for path in paths]


def convert_to_tabs(text):
    """Convert a space-separated table to the tab-separated text of one sentence."""
    lines = (line.strip() for line in text.strip().split("\n"))
    rows = (line if line.startswith("#") else "\t".join(line.split()) for line in lines)
    return "\n".join(rows) + "\n\n"


def with_columns(sentence, **columns):
    return attrs.evolve(sentence, columns={**sentence.columns, **columns})


def blank_columns(sentence, *names):
    return with_columns(sentence, **dict.fromkeys(names, ("_",) * len(sentence)))


def run_command(*arguments, **options):
    """Run the command line in a subprocess."""
    command = [sys.executable, "-m", "transparse", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=300, **options)


def create_sentence(length):
    return Sentence.from_words([f"w{index}" for index in range(length)])


@st.composite
def generate_trees(draw, max_words=12, many_roots=False):
    """Generate sentences with any tree, projective or not."""
    order = draw(st.permutations(range(1, draw(st.integers(2, max_words)) + 1)))
    heads = {order[0]: 0, order[1]: order[0]}
    for word in order[2:]:
        heads[word] = draw(st.sampled_from([*heads, *[0] * many_roots]))
    heads = [heads[word] for word in sorted(heads)]
    labels = [f"l{word}" if head else "root" for word, head in enumerate(heads, 1)]
    return create_sentence(len(heads)).with_tree(heads, labels)


@st.composite
def generate_role_graphs(draw, max_words=8):
    """Generate sentences with any frames, including cycles, self-loops and shared arguments."""
    length = draw(st.integers(2, max_words))
    words = st.integers(1, length)
    roles = st.sets(st.tuples(words, st.sampled_from(["A0", "A1", "AM-TMP", "A#2"])))
    rolesets = st.sampled_from(["say.01", "go.b1", "v-w17f1", "w0", "otro._", "a.b.c", "x.#1"])
    frames = {
        word: Frame(word, draw(rolesets), [Role(*role) for role in sorted(draw(roles))])
        for word in draw(st.sets(words))
    }
    frames[1] = Frame(1, "be.01", [Role(2, "A0")])
    return transparse.convert(create_sentence(length), "conll09").with_frames(list(frames.values()))


def is_tree(heads):
    """Return whether every word is reachable from the root."""
    reached = {0}
    for _ in heads:
        reached |= {word for word, head in enumerate(heads, 1) if head in reached}
    return len(reached) == len(heads) + 1


def is_projective(heads):
    spans = [sorted(arc) for arc in enumerate(heads, 1)]
    return not any(a < c < b < d for a, b in spans for c, d in spans)


class ArbitraryScorer:
    """A scorer without a model: scores are pseudo-random, seeded by the configuration."""

    is_local = True
    batch_words = 1000

    def __init__(self, system, seed):
        self.system, self.seed = system, seed

    def scores(self, c, length, *extra_seeds):
        state_bytes = c[:, : max(8, length + 1)].tobytes()
        generator = np.random.default_rng([self.seed, crc32(state_bytes), *extra_seeds])
        return 2 * generator.standard_normal(200, np.float32)

    def start(self, sentences):
        return _ArbitrarySession(self, sentences)


class _ArbitrarySession:
    def __init__(self, scorer, sentences):
        self.scorer, self.sentences = scorer, sentences
        self.hypotheses = [None] * len(sentences)  # (configuration, sentence length) pairs

    def score_choices(self, states, state_indices, sentence_indices, legal):
        self.hypotheses = [
            (states[state_index].copy(), len(self.sentences[sentence_index]))
            for state_index, sentence_index in zip(state_indices, sentence_indices, strict=True)
        ]
        choice_count = legal.shape[1]
        return np.array(
            [self.scorer.scores(c, length)[:choice_count] for c, length in self.hypotheses]
        )

    def score_labels(self, label_set, hypothesis_indices, choices, heads, dependents):
        label_count = len(self.scorer.system.label_sets[label_set])
        return np.array(
            [
                self.scorer.scores(*self.hypotheses[index], 1, head, dependent)[:label_count]
                for index, head, dependent in zip(
                    hypothesis_indices, heads, dependents, strict=True
                )
            ]
        )

    def reorder(self, parents):
        self.hypotheses = [self.hypotheses[parent] for parent in parents]
