import pytest

import transparse
from tests.support import EN_TEST, RO_TEST, convert_to_tabs, read_corpus


def test_mapped_values_are_replaced_once(cli, write_file, working_directory):
    map_path = write_file('[upos]\nNOUN = "VERB"\nVERB = "NOUN"\n[deprel]\n"nsubj" = "sub. gr."\n')
    assert cli("convert", RO_TEST, "--map", map_path, "-o", "out").exit_code == 0
    swapped = RO_TEST.read_text("utf-8").replace("\tNOUN\t", "\0").replace("\tVERB\t", "\tNOUN\t")
    expected = swapped.replace("\0", "\tVERB\t").replace("\tnsubj\t", "\tsub. gr.\t")
    assert (working_directory / "out").read_text("utf-8") == expected


def test_roles_are_renamed():
    def get_role_labels(sentences):
        return [
            role.label
            for sentence in sentences
            for frame in sentence.frames
            for role in frame.roles
        ]

    first_label = get_role_labels(read_corpus(EN_TEST))[0]
    renamed = transparse.rename(read_corpus(EN_TEST), {"role": {first_label: "X"}})
    assert get_role_labels(renamed) == [
        "X" if label == first_label else label for label in get_role_labels(read_corpus(EN_TEST))
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[deprels]\na = "b"', "did you mean 'deprel'"),
        ('[upos]\na.b = "c"', "quote a name with a dot"),
        ('[upos]\na = "b\\tc"', "a tab"),
        ('[role]\nA0 = "_"', "would delete"),
        ("[upos]\na b", "line 2"),
        ('NOUN -> N\n[upos]\nVERB = "V"', "line 1"),
    ],
)
def test_invalid_map_is_reported(cli, write_file, text, message):
    result = cli("convert", RO_TEST, "--map", write_file(text))
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_unmatched_keys_are_listed():
    tables = {
        "upos": {"NUON": "N", "VERB": "VERB", "noun": "N"},
        "deprel": {"nsubj": "SBJ"},
        "role": {"ARG0": "A0", "ARG9": "A9"},
    }
    renamed = transparse.rename(read_corpus(EN_TEST), tables)
    assert len(list(renamed)) == len(read_corpus(EN_TEST))
    assert renamed.unmatched_keys == {"upos": ["NUON", "noun"], "role": ["ARG9"]}
    assert "[upos] 'NUON', 'noun'; [role] 'ARG9'" in renamed.format_summary()


def test_enhanced_dependencies_and_empty_nodes_are_renamed(write_file):
    template = convert_to_tabs("""
        # nsubj
        1 I _ PRON _ _ 2 {0} 2:{0}|2.1:{0}|2.1:nsubj:xsubj _
        2 go _ {1} _ _ 0 root 0:root _
        2.1 go _ {1} _ _ _ _ 2:{2} _
    """)
    tables = {"upos": {"VERB": "V"}, "deprel": {"nsubj": "SBJ", "conj": "COORD"}}
    renamed = transparse.rename(
        read_corpus(write_file(template.format("nsubj", "VERB", "conj"))), tables
    )
    assert list(renamed) == read_corpus(write_file(template.format("SBJ", "V", "COORD")))
    assert (renamed.unmatched_keys, renamed.format_summary()) == ({}, "")
