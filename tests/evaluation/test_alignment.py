"""Tag scores, and scores of differently tokenized corpora, compared with `udeval`."""

import json
import random
from itertools import accumulate, pairwise

import pytest
from udtools import udeval

import transparse
from tests.support import (
    EN_TEST,
    RO_TEST,
    blank_columns,
    get_data_parameters,
    read_corpus,
    with_columns,
)
from transparse import InputError, Sentence
from transparse.core.multiword_tokens import get_surface_tokens

TAG_METRICS = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemmas": "Lemmas"}
OTHER_METRICS = {
    "tokens": "Tokens",
    "sentences": "Sentences",
    "words": "Words",
    "uas": "UAS",
    "las": "LAS",
    "clas": "CLAS",
    "mlas": "MLAS",
    "blex": "BLEX",
}


def corrupt_word(word, id_offset, rng):
    """Return a word's cells with random errors. `id_offset` makes IDs unique in the corpus."""
    cells = [word.lemma, word.upos, word.upos.lower(), word.feats, word.deprel]
    if rng.random() < 0.3:
        reordered = "|".join(["Custom=1", *reversed(word.feats.split("|"))])
        index, cells[index] = rng.choice(
            [(0, "_"), (0, "x"), (1, "X"), (2, "x"), (3, "Case=Ess"), (3, reordered), (4, "obj:x")]
        )
    return [id_offset + word.id, id_offset + word.head if word.head else None, word.form, *cells]


def retokenize(sentences, rng, rate):
    """CoNLL-U text in which tokens are joined, split and made multiword, and boundaries move."""
    groups, unused_ids = [[]], iter(range(-1, -(10**9), -1))
    for sentence, id_offset in zip(
        sentences, accumulate(map(len, sentences), initial=0), strict=False
    ):
        for token in get_surface_tokens(sentence):
            form, group = token.form, groups[-1]
            words = [corrupt_word(sentence[index], id_offset, rng) for index in token.words]
            change = rng.randrange(6) if rng.random() < rate and " " not in form else None
            if change == 0 and len(form) > 1:
                split_offset = rng.randrange(1, len(form))
                group += [
                    (form[:split_offset], words[:1]),
                    (form[split_offset:], [[next(unused_ids), *words[0][1:]]]),
                ]
            elif change in (1, 2) and group:
                previous_form, previous_words = group.pop()
                group.append(
                    (previous_form + form, previous_words + words if change == 1 else words[:1])
                )
            elif change == 3:
                group.append((form, [[next(unused_ids), *words[0][1:]], *words]))
            elif change == 4 and group:
                groups.append([(form, words)])
            else:
                group.append((form, words[:1] if change == 5 else words))
        if rng.random() >= rate:
            groups.append([])
    return "".join(map(format_conllu, filter(None, groups)))


def format_conllu(tokens):
    """Words whose head is outside the sentence are attached to the first such word."""
    words = [word for _, token_words in tokens for word in token_words]
    ids = {word[0]: word_id for word_id, word in enumerate(words, 1)}
    root = next(ids[word[0]] for word in words if word[1] not in ids)
    rows = []
    for form, token_words in tokens:
        if len(token_words) > 1:
            rows.append([f"{ids[token_words[0][0]]}-{ids[token_words[-1][0]]}", form, *"_" * 8])
        for key, head, word_form, *tags, label in token_words:
            head = 0 if ids[key] == root else ids.get(head, root)
            rows.append(
                [
                    ids[key],
                    word_form.upper() if len(token_words) > 1 else form,
                    *tags,
                    head,
                    label,
                    *"__",
                ]
            )
    return "".join("\t".join(map(str, row)) + "\n" for row in rows) + "\n"


@pytest.mark.parametrize("rate", [0, 0.03, 0.4])
@pytest.mark.parametrize(
    "path", [RO_TEST, *get_data_parameters("trees/en_ewt/dev.*", "trees/wo_wtb/dev.*")]
)
def test_scores_match_udeval(path, rate, write_file, monkeypatch):
    monkeypatch.setattr("transparse.evaluation.content_words._BATCH_WORDS", 200)
    sentences, rng = read_corpus(path)[:150], random.Random(0)
    # Both sides are changed, so that multiword tokens overlap in every way.
    files = [write_file(retokenize(sentences, rng, rate), name) for name in ("gold", "predicted")]
    expected = udeval.evaluate(*(udeval.load_conllu_file(str(name)) for name in files))
    actual = transparse.evaluate(*(transparse.read(name, format="conllu") for name in files))
    assert ("tokens" in actual) == bool(rate)
    for key, name in (TAG_METRICS | OTHER_METRICS).items():
        assert actual.get(key, 100) == pytest.approx(100 * expected[name].f1, abs=0.0051), key
    mean = sum(expected[name].f1 for name in TAG_METRICS.values()) * 25
    assert actual["tags"] == pytest.approx(mean, abs=0.0051)
    assert actual["las_full"] <= actual["las"] < 100


def create_tree(text, heads):
    return Sentence.from_words(text.split()).with_tree(heads, ["dep"] * len(heads))


def test_aligned_scores_on_small_example():
    gold, predicted = (
        [create_tree("a bc d .", [0, 1, 1, 1])],
        [create_tree("a b c d", [0, 1, 1, 1]), create_tree(".", [0])],
    )
    segmentation_scores = {"tokens": 66.67, "sentences": 0, "words": 66.67}
    arc_scores = dict.fromkeys(["uas", "las", "las_full"], 44.44)
    assert transparse.evaluate(gold, predicted) == segmentation_scores | arc_scores
    assert transparse.evaluate(gold, predicted, only="trees") == arc_scores
    assert transparse.evaluate(gold, predicted, punctuation=False)["uas"] == 57.14
    assert (
        transparse.evaluate(gold, transparse.tokenize("a b c d\n.", format="tokens"))
        == segmentation_scores
    )


@pytest.mark.filterwarnings("ignore::transparse.formats.ConversionWarning")
def test_range_counts_as_one_token(write_file):
    words = "1\tdo\t_\t_\t_\t_\t0\troot\t_\t_\n2\tn't\t_\t_\t_\t_\t1\tdep\t_\t_\n"
    gold, without_range = (
        read_corpus(write_file("1-2\tdon't" + "\t_" * 8 + "\n" + words)),
        [create_tree("do n't", [0, 1])],
    )
    scores = transparse.evaluate(gold, without_range)
    assert (scores["tokens"], scores["words"], scores["uas"]) == (0, 100, 100)
    assert "tokens" not in transparse.evaluate(gold, [transparse.convert(gold[0], "conllx")])
    with pytest.raises(InputError, match=r"input\.txt:2: the range 1-3 doesn't match"):
        transparse.evaluate(
            read_corpus(write_file("1-3\tdon't" + "\t_" * 8 + "\n" + words)), without_range
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nbc d\ne X", r"^predicted:3 .* don't align: .* 'X' here, but with 'f' at gold:2 "),
        ("ab c\nd e", r"^gold:2 .* the predicted corpus ends"),
        ("ab c\nd efg", r"^predicted:2 .* the gold corpus ends"),
    ],
)
def test_different_text_is_rejected_at_first_difference(
    text, message, write_file, working_directory
):
    files = write_file("ab c\nd ef", "gold"), write_file(text, "predicted")
    with pytest.raises(InputError, match=message):
        transparse.evaluate(*(transparse.read(path.name, format="tokens") for path in files))


def corrupt_first_tag(sentence):
    return with_columns(sentence, upos=("?", *sentence.column("upos")[1:]))


def test_tags_are_scored_if_both_corpora_have_them():
    gold = read_corpus(RO_TEST)
    predicted = [blank_columns(corrupt_first_tag(sentence), "head", "feats") for sentence in gold]
    upos = 100 - 100 * len(gold) / sum(map(len, gold))
    expected = {"upos": round(upos, 2), "lemmas": 100, "tags": round(upos / 2 + 50, 2)}
    assert transparse.evaluate(gold, predicted) == transparse.evaluate(predicted, gold) == expected
    assert transparse.evaluate(predicted, predicted)["tags"] == 100
    assert transparse.evaluate(gold, gold, only="tags").keys() == {
        "upos",
        "feats",
        "lemmas",
        "tags",
    }
    assert transparse.evaluate(gold, gold, only="trees").keys() == {"uas", "las", "las_full"}
    with pytest.raises(InputError, match="no column of tags"):
        transparse.evaluate([create_tree("a", [0])], [create_tree("a", [0])], only="tags")
    with pytest.raises(InputError, match="HEAD column is empty"):
        transparse.evaluate(gold, [blank_columns(sentence, "head") for sentence in gold])
    with pytest.raises(InputError, match="not in tags alone"):
        transparse.compare(gold, predicted, predicted)


def test_content_word_scores_need_universal_labels_and_their_columns():
    def get_metrics(gold, predicted):
        return transparse.evaluate(gold, predicted).keys() & {"clas", "mlas", "blex"}

    gold = read_corpus(RO_TEST)
    for column, expected in {"upos": {"clas", "blex"}, "lemma": {"clas", "mlas"}}.items():
        assert get_metrics(gold, [blank_columns(sentence, column) for sentence in gold]) == expected
    version_1 = list(transparse.rename(gold, {"deprel": {"obj": "dobj"}}))
    assert get_metrics(version_1, version_1) == set()
    assert get_metrics([blank_columns(gold[0], "deprel"), *gold[1:]], gold) == set()


def test_roles_require_identical_words():
    gold = read_corpus(EN_TEST)[:1]
    first, second, *rest = gold[0].column("form")
    retokenized = [with_columns(gold[0], form=(first[:-1], first[-1] + second, *rest))]
    with pytest.raises(InputError, match="roles are scored only on the same words"):
        transparse.evaluate(gold, retokenized)
    assert transparse.evaluate(gold, retokenized, only="trees")["las"] < 100


def test_table_shows_only_predicted_structures(cli, write_file):
    def get_row_titles(path):
        return [line[:18].strip() for line in cli("evaluate", RO_TEST, path).stdout.splitlines()]

    gold = read_corpus(RO_TEST)
    assert get_row_titles(RO_TEST) == ["UAS", "LAS", "LAS, whole labels", "CLAS", "MLAS", "BLEX"]
    transparse.write(map(corrupt_first_tag, gold), "tagged")
    assert get_row_titles("tagged") == ["UPOS", "Features", "Lemmas", "The trees are the"]
    retokenized_path = write_file(retokenize(gold, random.Random(0), 0.2))
    assert get_row_titles(retokenized_path)[1:5] == ["Tokens", "Sentences", "Words", "UPOS"]
    scores = json.loads(cli("evaluate", RO_TEST, retokenized_path, "--json").stdout)
    assert all(
        higher >= lower
        for higher, lower in pairwise(scores[key] for key in ("words", "uas", "las"))
    )
    result = cli("evaluate", RO_TEST, RO_TEST, "--against", retokenized_path)
    assert (result.exit_code, "only on the same words" in result.stderr) == (1, True)
