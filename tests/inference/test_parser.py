import copy
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import pytest

import transparse
from tests.support import RO_TEST, blank_columns, is_tree, read_corpus, with_columns
from transparse import InputError, OptionError, Sentence
from transparse.core.sentence import INPUT_COLUMNS
from transparse.inference.batch_scheduler import create_thread_pool


def get_analyses(parser, sentences, **options):
    parsed = parser.pipe(sentences, **options)
    if parser.system.output_structure == "roles":
        return [sentence.frames for sentence in parsed]
    return [[(word.head, word.deprel) for word in sentence] for sentence in parsed]


def is_predicted(parser, name):
    if parser.system.output_structure == "trees":
        return name in ("head", "deprel")
    return name in ("pred", "fillpred") or name.startswith("apred")


def test_greedy_and_beam_accuracy(trained_model):
    greedy, beam = (
        transparse.evaluate(
            trained_model.test, trained_model.parser.pipe(trained_model.test, beam=width)
        )
        for width in (1, 8)
    )
    metric = trained_model.parser.system.metric
    assert greedy[metric] > (45 if metric == "labeled_f1" else 75)
    assert beam[metric] > greedy[metric] - 3


def test_only_predicted_columns_change(trained_model):
    original = copy.deepcopy(trained_model.test)
    for source, parsed in zip(
        trained_model.test, trained_model.parser.pipe(trained_model.test), strict=True
    ):
        unchanged_columns = [
            name for name in source.columns if not is_predicted(trained_model.parser, name)
        ]
        assert list(map(parsed.column, unchanged_columns)) == list(
            map(source.column, unchanged_columns)
        )
        assert parsed.non_word_lines == source.non_word_lines
    assert trained_model.test == original


def test_predicted_columns_are_not_read(trained_model):
    def clear_predictions(sentence):
        predicted_columns = [
            name for name in sentence.columns if is_predicted(trained_model.parser, name)
        ]
        return blank_columns(sentence, *predicted_columns)

    assert get_analyses(
        trained_model.parser, map(clear_predictions, trained_model.test)
    ) == get_analyses(trained_model.parser, trained_model.test)


def test_conll_2009_gold_columns_are_not_read(trained_model):
    def reverse_gold_columns(sentence):
        names = ("gold_lemma", "gold_upos", "gold_feats", "head", "deprel")
        return with_columns(sentence, **{name: sentence.column(name)[::-1] for name in names})

    sentences = [transparse.convert(sentence, "conll09") for sentence in trained_model.test]
    assert get_analyses(trained_model.parser, map(reverse_gold_columns, sentences)) == get_analyses(
        trained_model.parser, sentences
    )


@pytest.mark.parametrize("beam", [1, 3])
def test_result_is_batch_invariant(trained_model, beam):
    expected = [trained_model.parser.parse(sentence, beam=beam) for sentence in trained_model.test]
    assert list(trained_model.parser.pipe(trained_model.test, beam=beam)) == expected


def test_save_and_load_round_trip(trained_model, tmp_path):
    loaded = transparse.load(trained_model.path)
    assert list(loaded.pipe(trained_model.test)) == list(
        trained_model.parser.pipe(trained_model.test)
    )
    loaded.save(tmp_path / "copy.model")
    assert (tmp_path / "copy.model").read_bytes() == trained_model.path.read_bytes()


def test_parser_is_thread_safe(trained_model):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(trained_model.parser.parse, trained_model.test)) == list(
            trained_model.parser.pipe(trained_model.test)
        )


@pytest.mark.parametrize("threads", [1, 3])
def test_infinite_stream_keeps_order(get_trained_model, threads):
    model = get_trained_model("liblinear")
    expected = cycle(model.parser.pipe(model.test))
    parsed = model.parser.pipe(cycle(model.test), threads=threads)
    assert list(islice(parsed, 40_000)) == list(islice(expected, 40_000))


def test_empty_long_and_unusual_sentences(trained_model):
    rng = random.Random(0)
    words = rng.choices([word for sentence in trained_model.test for word in sentence], k=600)
    words[3] = words[3]._replace(form="x" * 100_000, lemma="\U0001f600\ud800", upos="NEW")

    def create_sentence(words):
        columns = {name: [getattr(word, name) for word in words] for name in INPUT_COLUMNS[1:]}
        return Sentence.from_words([word.form for word in words], **columns)

    parsed = list(trained_model.parser.pipe(map(create_sentence, [[], words, words[:1]])))
    assert list(map(len, parsed)) == [0, 600, 1]
    if trained_model.parser.system.output_structure == "trees":
        assert is_tree(parsed[1].heads())
    else:
        assert parsed[1].frames


@pytest.mark.parametrize("name", ["liblinear", "tree-network"])
def test_equivalent_unicode_spellings_parse_alike(get_trained_model, name, write_file):
    parser, text = get_trained_model(name).parser, RO_TEST.read_text("utf-8")
    variant_text = unicodedata.normalize("NFD", text.translate(str.maketrans("șț", "şţ")))
    sentences = read_corpus(write_file(variant_text))
    assert get_analyses(parser, sentences, beam=3) == get_analyses(
        parser, read_corpus(RO_TEST), beam=3
    )
    assert [sentence.column("form") for sentence in parser.pipe(sentences)] == [
        sentence.column("form") for sentence in sentences
    ]


def test_given_predicates_are_kept_exactly(get_trained_model):
    model = get_trained_model("roles")
    flags = [("Y",) + ("_",) * (len(sentence) - 1) for sentence in model.test]
    sentences = [
        with_columns(sentence, fillpred=flag)
        for sentence, flag in zip(model.test, flags, strict=True)
    ]
    for frames in get_analyses(model.parser, sentences, given_predicates=True):
        assert [frame.predicate for frame in frames] == [1]


def test_invalid_arguments_are_rejected(get_trained_model):
    model = get_trained_model("svm")
    with pytest.raises(InputError, match="expected a Sentence"):
        model.parser.parse("Ana are mere")
    with pytest.raises(OptionError, match="beam must be"):
        model.parser.pipe(model.test, beam=0)
    with pytest.raises(OptionError, match="semantic roles"):
        model.parser.pipe(model.test, given_predicates=True)


@pytest.mark.parametrize("threads", [1, 3])
def test_map_batches_keeps_order_and_passes_options(get_trained_model, threads):
    model, empty = get_trained_model("svm"), Sentence.from_words([])

    def describe_batch(decoder, batch):
        return [(len(sentence), decoder.beam) for sentence in batch]

    pool = create_thread_pool(threads)
    results = model.parser.map_batches(describe_batch, [empty, *model.train], pool, beam=50)
    assert list(results) == [empty, *((len(sentence), 50) for sentence in model.train)]


def test_map_batches_imputes_and_validates_unless_disabled(get_trained_model, tagged_model_path):
    def get_input(parser, **options):
        return next(parser.map_batches(lambda decoder, batch: batch, [untagged], **options))

    untagged = Sentence.from_words(["Ana", "are", "mere"])
    with_tagger, without_tagger = (
        transparse.load(tagged_model_path),
        get_trained_model("svm").parser,
    )
    assert not get_input(with_tagger).is_blank("upos")
    with pytest.raises(InputError, match="which this input lacks"):
        get_input(without_tagger)
    assert get_input(with_tagger, validate=False) is untagged
    assert get_input(without_tagger, validate=False) is untagged
