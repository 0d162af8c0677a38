import numpy as np
import pytest

import transparse
from tests.support import train_role_labeler
from transparse import Frame, Role, Sentence
from transparse.core.normalization import Normalization
from transparse.formats.word_vectors import WordVectors
from transparse.models.neural.static_embeddings import StaticEmbeddings


def test_lookup_falls_back_to_other_case():
    vectors = StaticEmbeddings.from_vectors(
        WordVectors(["US", "us", "Paris", "şi"], np.ones((4, 2), np.float32)),
        Normalization(folds_romanian=True),
    )
    words = ["US", "us", "Us", "paris", "și", "other"]
    assert list(map(vectors.get_row_index, words)) == [1, 2, 2, 3, 4, 0]


@pytest.mark.parametrize("word_size", [8, 32])
def test_unseen_words_use_pretrained_vectors(word_size, write_file, working_directory):
    """Only the pretrained vectors distinguish predicates from arguments."""
    random = np.random.default_rng(0)
    signs = {f"w{index}": 1 if index % 2 else -1 for index in range(600)}
    lines = (
        " ".join([word, *map(str, random.normal(sign, 0.3, 8))]) for word, sign in signs.items()
    )
    sentences = []
    for index in range(0, 600, 2):
        predicate = int(random.integers(1, 3))
        forms = [f"w{index + 1}", f"w{index}"][:: 1 if predicate == 1 else -1]
        frame = Frame(predicate, "do.01", [Role(3 - predicate, "A0")])
        sentences.append(Sentence.from_words(forms).with_frames([frame]))
    path = write_file("\n".join(lines))
    train_role_labeler(sentences[:250], vectors=path, char_filters=0, word_size=word_size).save(
        "model"
    )
    path.unlink()

    parser, unseen = transparse.load("model"), sentences[250:]
    assert transparse.evaluate(unseen, parser.pipe(unseen))["labeled_f1"] == 100
    assert parser.info()["options"]["vectors"] == path.name
