"""Attachment scores, as the CoNLL-2018 scorer computes them."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, compress
from operator import eq
from unicodedata import category

from transparse.core.sentence import BLANK, Sentence
from transparse.evaluation.sentence_alignment import MisalignedSpan

_ROOT = -1

# In `counts`, "total_words" is the number of gold plus predicted words: the denominator of F1.


def count_matches(
    gold: Sentence, predicted: Sentence, counts: Counter[str], punctuation: bool
) -> None:
    """Add the counts of a sentence pair with identical words to `counts`."""
    heads = gold.heads()
    has_same_heads = gold.column("head") == predicted.column(
        "head"
    )  # as when a tree is passed through
    is_head_correct = list(map(eq, heads, heads if has_same_heads else predicted.heads()))
    skipped_words = set() if punctuation else find_punctuation(gold)
    for word in skipped_words:
        is_head_correct[word - 1] = False
    counts["total_words"] += 2 * (len(gold) - len(skipped_words))
    counts["gold_words"] += len(gold) - len(skipped_words)
    gold_labels = _get_gold_labels(gold)
    if None in gold_labels:
        unlabeled_count = len(find_unlabeled_words(gold) - skipped_words)
        counts["words_without_label"] += unlabeled_count
        counts["excluded_from_las"] += 2 * unlabeled_count
        counts["labeled_predictions"] += not predicted.is_blank("deprel")
    labels = zip(gold_labels, predicted.column("deprel"), strict=True)
    _count_attached(list(compress(labels, is_head_correct)), counts)


def count_span_matches(span: MisalignedSpan, counts: Counter[str], punctuation: bool) -> None:
    """Add the counts of a misaligned span to `counts`.

    A word is attached correctly if it matches a gold word and their heads match too.
    """
    gold_words, predicted_words = (
        list(_iterate_heads(side, punctuation)) for side in (span.gold, span.predicted)
    )
    counts["total_words"] += sum(is_scored for _, is_scored in gold_words + predicted_words)
    counts["gold_words"] += sum(is_scored for _, is_scored in gold_words)
    predicted_to_gold = {_ROOT: _ROOT} | {
        predicted_index: gold_index for gold_index, predicted_index in span.matches
    }
    gold_labels = [label for sentence in span.gold for label in _get_gold_labels(sentence)]
    unlabeled = {
        gold_index
        for gold_index, label in enumerate(gold_labels)
        if label is None and gold_words[gold_index][1]
    }
    counts["words_without_label"] += len(unlabeled)
    # The predicted word that matches an unlabeled gold word is excluded with it.
    match_count = sum(
        gold_index in unlabeled and predicted_words[predicted_index][1]
        for gold_index, predicted_index in span.matches
    )
    counts["excluded_from_las"] += len(unlabeled) + match_count
    counts["labeled_predictions"] += not all(
        sentence.is_blank("deprel") for sentence in span.predicted
    )
    labels = zip(
        (gold_labels[gold_index] for gold_index, _ in span.matches),
        span.get_matched_cells("deprel")[1],
        strict=True,
    )
    attached = [
        pair
        for (gold_index, predicted_index), pair in zip(span.matches, labels, strict=True)
        if gold_words[gold_index]
        == (predicted_to_gold.get(predicted_words[predicted_index][0]), True)
    ]
    _count_attached(attached, counts)


def _iterate_heads(sentences: list[Sentence], punctuation: bool) -> Iterator[tuple[int, bool]]:
    """Yield each word's head, indexed from 0 across all sentences, and whether it is scored."""
    for sentence, offset in zip(
        sentences, accumulate(map(len, sentences), initial=0), strict=False
    ):
        skipped_words = set() if punctuation else find_punctuation(sentence)
        for word, head in enumerate(sentence.heads(), 1):
            yield offset + head - 1 if head else _ROOT, word not in skipped_words


def find_unlabeled_words(gold: Sentence) -> set[int]:
    """The ids of the words whose DEPREL is blank. They count in UAS, and not in LAS."""
    return {word for word, label in enumerate(_get_gold_labels(gold), 1) if label is None}


def _get_gold_labels(gold: Sentence) -> list[str | None]:
    blanks = gold.get_blank_values("deprel")
    return [None if label in blanks else label for label in gold.column("deprel")]


def _count_attached(attached: list[tuple[str | None, str]], counts: Counter[str]) -> None:
    """Count the (gold label, predicted label) pairs of the words with a correct head."""
    labeled = [(gold, predicted) for gold, predicted in attached if gold is not None]
    mismatches = [(gold, predicted) for gold, predicted in labeled if gold != predicted]
    error_count = sum(
        get_label_key(gold) != get_label_key(predicted) for gold, predicted in mismatches
    )
    counts["uas"] += len(attached)
    counts["las"] += len(labeled) - error_count
    counts["las_full"] += len(labeled) - len(mismatches)


def get_label_key(label: str, compare_subtypes: bool = False) -> str:
    """Return the part of a label that is compared. In LAS, that is `nmod` for `nmod:poss`."""
    return label if compare_subtypes else label.partition(":")[0]


def find_punctuation(sentence: Sentence) -> set[int]:
    """Return the IDs of the words that consist of Unicode punctuation, except the blank `_`."""
    return {
        word
        for word, form in enumerate(sentence.column("form"), 1)
        if form != BLANK and all(category(character)[0] == "P" for character in form)
    }


def is_exact_match(gold: Sentence, predicted: Sentence) -> bool:
    return gold.heads() == predicted.heads() and gold.column("deprel") == predicted.column("deprel")


def compute_scores(counts: Counter[str]) -> dict[str, float]:
    """Return F1 scores. On identical words, they equal the percentage of correct words."""
    uas = 200 * counts["uas"] / (counts["total_words"] or 1)
    if 0 < counts["words_without_label"] == counts["gold_words"]:
        # Predicted labels can't be scored. With none, the task is unlabeled parsing: LAS is UAS.
        return dict.fromkeys(
            ["uas"] if counts["labeled_predictions"] else ["uas", "las", "las_full"], uas
        )
    total = counts["total_words"] - counts["excluded_from_las"]
    return {"uas": uas} | {name: 200 * counts[name] / (total or 1) for name in ("las", "las_full")}
