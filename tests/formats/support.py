"""Helpers for tests that need the text of a corpus."""

from hypothesis import strategies as st

from transparse.formats.serialization import encode_sentences

_INSERTIONS = [
    "",
    *"\t\t\n\n\r _-#.|<>&012Y\0\x0c\x1c\x85\xa0\u2028\ufeff²٣",
    *("\n\n", "\r\n", "\t_", "1-2\t", "1.1\t", "9" * 5000, "# a\n", "\n\n\ufeff", "\t\t"),
    *("<s>", "</s>", "<tok/>"),
]


def format_sentence(sentence):
    """Return the lines of a sentence in its own format, and the blank line that ends it."""
    return b"".join(encode_sentences([sentence], is_first=False, is_last=False)).decode()


def mutate_texts(seed_texts):
    """Return a Hypothesis strategy for one of `seed_texts` with up to four random edits."""

    def apply_edits(text, edits):
        for position, deleted_length, insertion in edits:
            offset = position % (len(text) + 1)
            text = text[:offset] + insertion + text[offset + deleted_length :]
        return text

    edits = st.tuples(st.integers(0, 999), st.integers(0, 4), st.sampled_from(_INSERTIONS))
    return st.builds(apply_edits, st.sampled_from(seed_texts), st.lists(edits, max_size=4))
