"""The text table of a corpus's scores, from `evaluate` or any system's `score_corpus`."""

from collections.abc import Iterator, Mapping

from transparse.evaluation.structures import GRAPHS, GROUP_HEADINGS, Scores

# The keys of `evaluate`'s result that are counts, with their descriptions.
COUNT_TITLES = {
    "sentences_without_tree": "Gold sentences excluded for having no tree",
    "words_without_label": "Words excluded from LAS for having no gold DEPREL",
    "sentences_without_graph": "Gold sentences excluded for having no graph",
    "sentences_without_roles": "Gold sentences excluded for having no role annotation",
    "trees_from_phead": "Trees taken from PHEAD and PDEPREL because HEAD is empty",
    "graphs_from_trees": "Predicted graphs that only repeat the tree",
}
SEGMENTATION_TITLES = {"tokens": "Tokens", "sentences": "Sentences", "words": "Words"}
TAG_TITLES = {"upos": "UPOS", "xpos": "XPOS", "feats": "Features", "lemmas": "Lemmas"}
_TREE_TITLES = {"uas": "UAS", "las": "LAS", "las_full": "LAS, whole labels"}
_CONTENT_WORD_TITLES = {"clas": "CLAS", "mlas": "MLAS", "blex": "BLEX"}
_ENHANCED_TITLES = {"elas": "ELAS", "eulas": "EULAS"}
_SDP_TITLES = {"labeled": "Labeled", "unlabeled": "Unlabeled"}
_ROLE_TITLES = {
    **_SDP_TITLES,
    "predicate": "Predicates",
    "argument": "Arguments",
    "roleset": "Whole rolesets",
    "proposition": "Propositions",
}
_SPAN_TITLES = {"span": "Spans"}
_ROLE_METRICS = {
    "exact_semantic_match",
    *(f"{name}_{metric}" for name in _ROLE_TITLES for metric in GROUP_HEADINGS),
}


def format_score_table(scores: Scores) -> Iterator[str]:
    """Yield the lines of the table. A metric without a title is listed last, under its key."""
    has_trees, has_roles = "uas" in scores, scores.keys() >= _ROLE_METRICS
    has_graphs = GRAPHS.is_reported(scores) and ("elas" in scores or "labeled_recall" in scores)
    # Columns that a model doesn't predict are copied from its input, and score 100.
    has_predicted_tags = scores.get("tags", 100) < 100
    known_keys = {"gold_sentences", "tags", *COUNT_TITLES, *TAG_TITLES, *_ENHANCED_TITLES}
    if "words" in scores:
        known_keys.update(SEGMENTATION_TITLES)
        yield f"{'':18}{'F1':>10}"
        yield from _format_rows(SEGMENTATION_TITLES, scores)
    if has_predicted_tags or not (has_trees or has_graphs or has_roles):
        yield from _format_rows(TAG_TITLES, scores)
    if has_roles:
        known_keys.update(_ROLE_METRICS, (f"span_{metric}" for metric in GROUP_HEADINGS))
        yield from _format_role_rows(scores)
    if has_trees:
        known_keys.update(_TREE_TITLES, _CONTENT_WORD_TITLES)
        if (has_roles or has_graphs or has_predicted_tags) and scores.get("las_full") == 100:
            yield "The trees are the same in both files."
        else:
            yield from _format_rows(_TREE_TITLES | _CONTENT_WORD_TITLES, scores)
    if has_graphs and "elas" not in scores:
        known_keys.update(f"{name}_{metric}" for name in _SDP_TITLES for metric in GROUP_HEADINGS)
        yield from _format_f1_rows(_SDP_TITLES, scores)
    elif scores.get("elas", 100) < 100 or not (has_roles or has_predicted_tags):
        yield from _format_rows(_ENHANCED_TITLES, scores)
    yield from _format_rows({key: key for key in scores if key not in known_keys}, scores)


def _format_role_rows(scores: Scores) -> Iterator[str]:
    yield from _format_f1_rows(_ROLE_TITLES | (_SPAN_TITLES if "span_f1" in scores else {}), scores)
    yield f"{'Exact sentences':38}{scores['exact_semantic_match']:10.2f}"


def _format_f1_rows(titles: Mapping[str, str], scores: Scores) -> Iterator[str]:
    yield f"{'':18}" + "".join(f"{heading:>10}" for heading in GROUP_HEADINGS.values())
    for name, title in titles.items():
        values = (scores[f"{name}_{metric}"] for metric in GROUP_HEADINGS)
        yield f"{title:18}" + "".join(f"{value:10.2f}" for value in values)


def _format_rows(titles: Mapping[str, str], scores: Scores) -> Iterator[str]:
    return (f"{title:18}{scores[name]:10.2f}" for name, title in titles.items() if name in scores)
