"""A user's abbreviations and fixed splits, with a learned tokenizer and with rules."""

from pathlib import Path

import pytest

import transparse
from tests.models_v1 import get_model_path
from tests.support import read_corpus
from tests.tokenization.corpora import format_tokens
from transparse import InputError
from transparse.core.sentence import MAX_WORDS
from transparse.formats.text.exceptions import TokenizerExceptions
from transparse.formats.text.rule_based import RuleBasedTokenizer

ENTRIES = """# A comment
qqn.
Ouah!
X.
cafe = ca fe

chépas = ché pas
d'ac = d' ac
auquel = à lequel
"""


@pytest.fixture(params=["learned", "rules"])
def tokenize(request, load_tokenizer, write_file):
    path = write_file(ENTRIES, "exceptions")
    if request.param == "learned":
        tokenizer = load_tokenizer("contractions").create_tokenizer(exceptions=path)
    else:
        tokenizer = RuleBasedTokenizer("fr", exceptions=TokenizerExceptions.read(path))
    return lambda text, format="text": transparse.tokenize(text, format=format, tokenizer=tokenizer)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Il voit qqn. Paul est ici.", "Il voit qqn. Paul est ici ."),
        ("Il voit Ouah! Paul est ici.", "Il voit Ouah! Paul est ici ."),
        ("Il voit qqn., ici.", "Il voit qqn. , ici ."),
        ("Il voit qqn.\n\nIl voit X.", "Il voit qqn. | Il voit X."),
        ("Chépas, ici. Il voit chépas.", "Ché pas , ici . | Il voit ché pas ."),
        ("Il voit che\u0301pas d\u2019ac", "Il voit che\u0301 pas d\u2019 ac"),
        ("Il voit ché\xadpas", "Il voit ché\xad pas"),
        ("Auquel il parle auquel.", "Auquel=À+lequel il parle auquel=à+lequel ."),
        ("Il voit cafe cafe\u0301 cafes", "Il voit ca fe cafe\u0301 cafes"),
    ],
)
def test_entries_override_the_tokenizer(tokenize, text, expected):
    assert format_tokens(tokenize(text)) == expected
    assert transparse.detokenize(tokenize(text)) == text
    assert format_tokens(tokenize(text, "lines")).replace(" |", "") == expected.replace(" |", "")


def test_words_of_multiword_tokens_count_toward_the_limit(tokenize):
    lengths = list(map(len, tokenize("auquel " * 5001)))
    assert sum(lengths) == 10_002
    assert max(lengths) <= MAX_WORDS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_crlf_and_byte_order_mark(encoding, write_file):
    path = write_file("qqn.\r\nchépas = ché pas\r\n".encode(encoding))
    entries = TokenizerExceptions.read(path).entries
    assert (entries["qqn."], entries["chépas"]) == (("qqn.",), ("ché", "pas"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ok.\ngonna gon na", ":2: expected one abbreviation"),
        ("gonna =", ":1: expected one abbreviation"),
        ("gonna = gonna", ":1: expected one abbreviation"),
        ("x" * 51, ":1: .*at most 50 characters"),
        ("ab = a b\nab", ":2: an earlier line splits 'ab' differently"),
        (b"caf\xe9.", "input.txt"),
    ],
)
def test_invalid_file_is_rejected(content, message, write_file):
    with pytest.raises(InputError, match=message):
        TokenizerExceptions.read(write_file(content))


@pytest.mark.parametrize("command", ["parse", "rank"])
@pytest.mark.parametrize("is_learned", [True, False])
def test_commands_apply_exceptions(cli, tagged_model_path, write_file, command, is_learned):
    model_path = tagged_model_path if is_learned else get_model_path("tagged")
    arguments = command, model_path, write_file("Ana auquel are"), "--format", "text"
    cli(*arguments, "--exceptions", write_file(ENTRIES, "exceptions"), "-o", "out")
    assert format_tokens(read_corpus("out")) == "Ana auquel=à+lequel are"
    result = cli(*arguments, "--exceptions", "missing")
    assert (result.exit_code, "missing: can't read" in result.stderr) == (1, True)


@pytest.mark.parametrize("command", ["parse", "rank", "explain"])
def test_exceptions_require_untokenized_text(cli, tagged_model_path, write_file, command):
    arguments = command, tagged_model_path, write_file("Ana are"), "--format", "tokens"
    result = cli(*arguments, "--exceptions", write_file(ENTRIES, "exceptions"))
    assert (result.exit_code, "--exceptions requires --format text" in result.stderr) == (2, True)


def test_changed_exceptions_make_outputs_stale(get_tokenizer_path, working_directory):
    def parse_with_entries(entries):
        Path("exceptions").write_text(entries, "utf-8")
        options = {"format": "text", "exceptions": "exceptions"}
        result = transparse.parse_files(get_tokenizer_path("contractions"), "in", "out/", **options)
        return len(result.skipped), format_tokens(read_corpus("out/in.conllu"))

    Path("in").write_text("Il voit chat", "utf-8")
    assert parse_with_entries("chat = c hat") == (0, "Il voit c hat")
    assert parse_with_entries("chat = c hat") == (1, "Il voit c hat")
    assert parse_with_entries("chat = ch at") == (0, "Il voit ch at")
