"""The names that each format's specification gives to its columns, for messages."""

from transparse.core.graph_columns import SDP


def get_column_title(name: str, format: str) -> str:
    """Return the title of the column `name` in the specification of `format`."""
    titles = {
        "conll09": {"lemma": "PLEMMA", "upos": "PPOS", "feats": "PFEAT"},
        "conll08": {
            **{"form": "SPLIT_FORM", "lemma": "SPLIT_LEMMA", "upos": "PPOSS", "gold_upos": "GPOS"},
            **{"whole_form": "FORM", "whole_lemma": "LEMMA", "whole_upos": "PPOS"},
        },
        "malt-tab": {"upos": "POSTAG"},
        "propbank": {"xpos": "TAG"},
        "dga": {"form": "<orth>", "upos": "<ctag>"},
        SDP: {"upos": "POS", "is_predicate": "PRED", "deps": "the graph", "misc": "FRAME"},
        "conllx": {"upos": "CPOSTAG", "xpos": "POSTAG"},
    }
    return titles.get(format, {}).get(name, name.upper())
