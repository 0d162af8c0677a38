"""What a learned tokenizer learns, how it is trained and stored, and its limits."""

import json
import tracemalloc
from collections import Counter, deque
from itertools import chain, count, islice, repeat

import attrs
import pytest

import transparse
from tests.model_fuzzing import CORRUPTIONS, get_tokenizer_outcome, write_altered_model
from tests.support import read_corpus, run_command
from tests.tokenization.corpora import (
    GENERATORS,
    format_tokens,
    generate_sentences,
    get_text,
    write_corpus,
)
from transparse import InputError, ModelError, OptionError
from transparse.core.sentence import MAX_WORDS
from transparse.formats.text import read_text
from transparse.formats.text.rule_based import RuleBasedTokenizer
from transparse.formats.text.spacing import MAX_SPACES
from transparse.inference import learned_tokenizer

TEXT = "Il parle du chat. Elle voit des ponts.\n"
TOKENS = "Il parle du=de+le chat . | Elle voit des ponts ."
TRAIN_COMMAND = "train", "--system", "arc-eager", "--threads", 1, "-o", "model"
TAGGER_FLAGS = "--with-tagger", "--tagger-folds", 2

pytestmark = pytest.mark.usefixtures("in_process_solver")


@pytest.fixture
def parser(load_tokenizer):
    return load_tokenizer("contractions")


@pytest.fixture
def corpus_path(tmp_path):
    return write_corpus("contractions", tmp_path / "train.conllu")


@pytest.mark.parametrize("name", GENERATORS)
def test_new_sentences_are_split_as_in_the_corpus(name, load_tokenizer):
    marked_text = " | ".join(generate_sentences(name, 20, seed=1))
    sentences = load_tokenizer(name).parse_text(get_text(marked_text))
    assert format_tokens(sentences) == marked_text.replace("~", "")


def test_contraction_keeps_case_and_applies_to_new_nouns(parser):
    sentences = parser.parse_text("Du pont il parle des lapins. On voit des lapins.")
    expected = "Du=De+le pont il parle des=de+les lapins . | On voit des lapins ."
    assert format_tokens(sentences) == expected


def test_contraction_that_the_corpus_always_expands_is_expanded(corpus_path):
    corpus = [
        sentence for sentence in read_corpus(corpus_path) if "des" not in sentence.column("form")
    ]
    parser = transparse.train(corpus, system="tokenizer", dev=corpus[:5], threads=1)
    assert format_tokens(parser.parse_text("Il parle du chat.")) == "Il parle du=de+le chat ."


@pytest.mark.parametrize(
    "address",
    [
        "https://www.example.com/a_(b)/c.html?d=1&e=2#f",
        "www.example.org",
        "http://example.com/du@example.org/des",
        "jean.du-pont+x@mail.example.com",
    ],
)
def test_address_is_one_token(parser, address):
    sentences = parser.parse_text(f"Il voit {address}. Elle voit des ponts.")
    assert format_tokens(sentences).startswith(f"Il voit {address} .")


def test_exception_matches_inside_unspaced_text(load_tokenizer, write_file):
    text = get_text(" | ".join(generate_sentences("unspaced", 2, seed=1)))
    entry = text[1:5]
    sentences = load_tokenizer("unspaced").parse_text(text, exceptions=write_file(entry))
    assert [word.form for word in sentences[0][:2]] == [text[0], entry]


def test_invalid_exceptions_are_rejected(parser, write_file):
    with pytest.raises(InputError, match=":1: a comment must be"):
        parser.parse_text(TEXT, exceptions=write_file("du = de le # a contraction"))
    with pytest.raises(OptionError, match="path of a file"):
        parser.parse_text(TEXT, exceptions=["etc."])
    with pytest.raises(OptionError, match="requires --format text"):
        parser.parse_text(TEXT, format="tokens", exceptions=write_file("etc."))


def test_irregular_spacing_is_never_inside_a_word(load_tokenizer):
    for spacing in ("  ", "\t", "\n"):
        sentences = load_tokenizer("inner-spaces").parse_text(f"Sinh{spacing}viên mua máy tính.")
        assert format_tokens(sentences) == "Sinh viên mua máy_tính ."


def test_lines_and_tokens_formats(parser):
    text = "Il parle du chat. Elle voit\nle roi."
    lines, tokens = (parser.parse_text(text, format=format) for format in ("lines", "tokens"))
    assert format_tokens(lines) == "Il parle du=de+le chat . Elle voit | le roi ."
    assert format_tokens(tokens) == "Il parle du chat. Elle voit | le roi."


def test_with_tagger_parses_text_in_any_language_setting(cli, corpus_path, write_file):
    result = cli(*TRAIN_COMMAND, corpus_path, *TAGGER_FLAGS, "--language", "en")
    assert "Training tokenizer" in result.stderr
    cli("parse", "model", write_file(TEXT), "--format", "text", "--language", "de", "-o", "out")
    parsed = read_corpus("out")
    assert format_tokens(parsed) == TOKENS
    assert parsed[0].column("upos") == ("X",) * 5 + ("PUNCT",)
    assert all(sentence.has_tree for sentence in parsed)
    assert json.loads(cli("info", "model", "--json").stdout)["tokenizer"]["system"] == "tokenizer"
    assert list(transparse.load("model").pipe_text([TEXT, " ", TEXT]))[1] == []


@pytest.mark.parametrize(
    ("flags", "is_learned"),
    [
        ((), False),
        (("--tokenizer", "learned"), True),
        ((*TAGGER_FLAGS, "--tokenizer", "rules"), False),
    ],
)
def test_tokenizer_option(cli, corpus_path, flags, is_learned):
    assert cli(*TRAIN_COMMAND, corpus_path, "--columns", "form", *flags).exit_code == 0
    tokens = format_tokens(transparse.load("model").parse_text(TEXT))
    assert tokens == (TOKENS if is_learned else TOKENS.replace("=de+le", ""))


def test_corpus_without_spacing_gets_rules_and_a_message(cli, tmp_path):
    path = write_corpus("unspaced", tmp_path / "train.conllu", 20, has_spacing=False)
    assert "no tokenizer can be learned" in cli(*TRAIN_COMMAND, path, *TAGGER_FLAGS).stderr
    assert transparse.load("model").tokenizer is None
    result = cli(*TRAIN_COMMAND, path, "--tokenizer", "learned")
    assert (result.exit_code, "spacing" in result.stderr) == (1, True)


def test_training_is_deterministic_and_survives_saving(corpus_path, get_tokenizer_path, tmp_path):
    parser = transparse.train(read_corpus(corpus_path), system="tokenizer", threads=2)
    parser.save(tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == get_tokenizer_path("contractions").read_bytes()
    assert transparse.load(tmp_path / "model").parse_text(TEXT) == parser.parse_text(TEXT)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "swap", "tokenizer": "learnt"}, "did you mean 'learned'"),
        ({"tokenizer": "rules"}, "does not apply"),
        ({"with_tagger": True}, "does not apply"),
        ({"self_train": []}, "does not apply"),
        ({"learner": "perceptron"}, "needs the learner liblinear"),
    ],
)
def test_invalid_training_options_are_rejected(options, message):
    with pytest.raises(OptionError, match=message):
        transparse.train([], **{"system": "tokenizer"} | options)


def test_standalone_tokenizer_passes_conllu_through(cli, get_tokenizer_path, corpus_path):
    for flags in ((), ("--keep-arcs",)):
        result = cli("parse", get_tokenizer_path("unspaced"), corpus_path, *flags)
        assert result.stdout_bytes == corpus_path.read_bytes(), result.stderr


def test_standalone_tokenizer_splits_text_for_a_chain(
    cli, get_tokenizer_path, tagged_model_path, write_file
):
    models = get_tokenizer_path("contractions"), "--then", tagged_model_path
    cli("parse", *models, write_file(TEXT), "--format", "text", "--confidence", "-o", "out")
    assert format_tokens(read_corpus("out")) == TOKENS
    assert all(sentence.has_tree for sentence in read_corpus("out"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("parse MODEL CORPUS --k-best 2", "only a tokenizer"),
        ("parse MODEL CORPUS --confidence", "adds none"),
        ("parse MODEL CORPUS --beam 0", "beam"),
        ("parse MODEL CORPUS --given-predicates", "predicates"),
        ("parse MODEL CORPUS --then MODEL", "overwrite"),
        ("rank MODEL CORPUS", "only a tokenizer"),
        ("explain MODEL CORPUS", "only a tokenizer"),
        ("calibrate MODEL CORPUS", "only a tokenizer"),
        ("oracle --system tokenizer CORPUS", "a tokenizer reads text"),
        ("select-features --system tokenizer --learner liblinear CORPUS -o f", "not a tokenizer"),
    ],
)
def test_unsupported_commands_are_rejected(cli, get_tokenizer_path, corpus_path, command, message):
    paths = {"MODEL": get_tokenizer_path("contractions"), "CORPUS": corpus_path}
    result = cli(*(paths.get(argument, argument) for argument in command.split()))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("corrupt", CORRUPTIONS)
def test_damaged_model_is_refused_or_loses_no_text(corrupt, get_tokenizer_path, tmp_path):
    path = get_tokenizer_path("contractions")
    outcomes = Counter(
        get_tokenizer_outcome(path, TEXT, corrupt, seed, tmp_path) for seed in range(30)
    )
    assert outcomes["refused"] > 0


@pytest.mark.parametrize(
    "fields",
    [
        {"rewrite_rules": {"^du$": "de\nle"}},
        {"rewrite_rules": {"^du$": "de\t"}},
        {"rewrite_rules": {"^du$": "\t".join("a" * 51)}},
        {"rewrite_rules": {"^du$": "de\t\ud800"}},
        {"triggers": [-1]},
        {"lexicon": {"du": 2**40}},
        {"label_sets": [["keep"]]},
    ],
)
def test_invalid_vocabularies_are_damage(fields, get_tokenizer_path, tmp_path):
    def mutate(document, component, weights):
        component["vocabularies"]["system"].update(fields)

    path = write_altered_model(get_tokenizer_path("contractions"), tmp_path / "model", mutate)
    with pytest.raises(ModelError, match="damaged"):
        transparse.load(path)


@pytest.mark.parametrize("format", ["text", "lines", "tokens"])
@pytest.mark.parametrize("is_learned", [True, False])
def test_pipe_text_equals_parse_text(tagged_model_path, monkeypatch, format, is_learned):
    monkeypatch.setattr(learned_tokenizer, "BUFFER_LENGTH", 100)
    parser = transparse.load(tagged_model_path)
    parser = parser if is_learned else attrs.evolve(parser, tokenizer=None)
    texts = ["", "Ana are", "mere.", " \n", "\u0301a\r", "\n\xadDa. ", "Ana are mere.\n" * 20, ""]
    expected = [parser.parse_text(text, format=format, threads=1) for text in texts]
    assert list(parser.pipe_text(iter(texts), format=format, threads=1)) == expected
    assert [bool(sentences) for sentences in expected] == [bool(text.strip()) for text in texts]


@pytest.mark.parametrize("text", [TEXT, ""])
def test_pipe_text_is_lazy(parser, text):
    counter = count()
    documents = parser.pipe_text(text for _ in counter)
    assert next(counter) == 0
    assert list(islice(documents, 2)) == [parser.parse_text(text)] * 2


@pytest.mark.parametrize("texts", [TEXT, None, [TEXT, b"bytes"], ["\ud800"]])
def test_pipe_text_rejects_invalid_texts(parser, texts):
    with pytest.raises(InputError, match=r"expected|surrogate"):
        list(parser.pipe_text(texts))


def test_parsing_text_imports_neither_spacy_nor_torch(tagged_model_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = run_command("parse", tagged_model_path, "--format", "text", input=b"Ana are mere.")
    assert b"3\tmere\t" in result.stdout
    assert {b"click", b"spacy", b"torch", b"sklearn"} & set(result.stderr.split()) == {b"click"}


def test_long_token_is_split(parser):
    text = "x" * 25_000
    sentences = parser.parse_text(text)
    assert [len(word.form) for sentence in sentences for word in sentence] == [
        10_000,
        10_000,
        5_000,
    ]


def test_word_limit_splits_paragraph_but_rejects_line(parser):
    text = "Il voit.\nIl " + "parle du " * 4000
    sentences = parser.parse_text(text)
    assert MAX_WORDS // 50 < max(map(len, sentences)) <= MAX_WORDS
    assert transparse.detokenize(sentences) == text
    with pytest.raises(InputError, match="<text>:2: a sentence may have at most 10,000"):
        parser.parse_text(text, format="lines")


@pytest.mark.parametrize(("character", "name"), [(" ", "spaces"), ("\u0301", "combining")])
@pytest.mark.parametrize("is_learned", [True, False])
def test_endless_spacing_or_cluster_is_rejected(parser, character, name, is_learned):
    tokenizer = parser.create_tokenizer() if is_learned else RuleBasedTokenizer()
    blocks = chain(["Il voit.\nIl"], repeat(character * 50_000))
    with pytest.raises(InputError, match=f"endless:2: at most 100,000 .*{name}"):
        list(read_text(blocks, "endless", "text", tokenizer))


def test_spacing_at_the_limit_is_kept(parser):
    text = f"Il{' ' * MAX_SPACES}voit."
    assert transparse.detokenize(parser.parse_text(text)) == text


def test_memory_does_not_grow_with_the_text(parser, monkeypatch):
    monkeypatch.setattr(learned_tokenizer, "BUFFER_LENGTH", 2000)

    def measure_peak_bytes(block_count):
        blocks = repeat(TEXT * 10, block_count)
        tracemalloc.start()
        try:
            deque(read_text(blocks, "text", "text", parser.create_tokenizer()), maxlen=0)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    parser.parse_text(TEXT)  # loads the kernels and builds the tables
    assert measure_peak_bytes(200) < 1.5 * measure_peak_bytes(20)
