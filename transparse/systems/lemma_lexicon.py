"""The lemma rules that a word may take: those seen with it in training, or else productive ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from transparse.core.normalization import ASCII_PUNCTUATION, Normalization
from transparse.systems.lemma_rules import IDENTITY_RULE, apply_rule, derive_rule, parse_rule

# A rare rule, such as `was` → `be`, is labeled by its index among the rare rules of its form:
# `=1`, `=2`. So it adds no class to the classifier.
INDEXED_LABEL_PREFIX = "="

_MIN_LEMMA_COUNT = 3  # distinct lemmas that make a rule productive

LemmaLexicon = dict[str, dict[str, str]]  # `format_lexicon_key` → label → rule
LemmaCounts = Counter[tuple[str, str, str]]  # of form, UPOS and lemma


def format_lexicon_key(form: str, upos: str) -> str:
    return f"{upos}\t{form}"


class FormNormalizer:
    """The two spellings of a form that lemmatization needs. They have the same length."""

    def __init__(self, normalization: Normalization, replacements: Mapping[str, str]) -> None:
        """`replacements` is a result of `learn_replacements`."""
        self.normalization = normalization
        self.translation_table = str.maketrans(dict(replacements))

    def get_key(self, form: str) -> str:
        """Return the spelling under which the form and its affixes are looked up."""
        return self.normalization.fold(form)

    def get_base(self, form: str) -> str:
        """Return the spelling that a rule edits."""
        if not self.normalization.keeps_letters:
            return self.get_key(form)
        return self.normalization.compose(form).translate(self.translation_table)


def learn_replacements(lemma_counts: LemmaCounts) -> dict[str, str]:
    """Return the typographic characters that lemmas mostly spell in ASCII: `’s` has `'s`."""
    votes: Counter[str] = Counter()
    for (form, _, lemma), count in lemma_counts.items():
        for character in ASCII_PUNCTUATION.keys() & form:
            votes[character] += count * (
                -1 if character in lemma else ASCII_PUNCTUATION[character] in lemma
            )
    return {old: new for old, new in ASCII_PUNCTUATION.items() if votes[old] > 0}


def build_lexicon(
    lemma_counts: LemmaCounts, normalizer: FormNormalizer, counts_lemmas: bool
) -> tuple[LemmaLexicon, dict[str, list[str]]]:
    """Return the lexicon, and for each productive rule the affixes that it removed.

    A rule is productive, and applies to unseen words, if enough distinct lemmas have it. That
    excludes any rule that spells out one lemma. Without `counts_lemmas` (format 1), distinct forms
    suffice.
    """
    normalization = normalizer.normalization
    to_lowercase = normalization.to_lowercase
    rules = {
        (form, lemma): derive_rule(normalizer.get_base(form), lemma, normalization)
        for form, _, lemma in lemma_counts
    }
    examples: defaultdict[tuple[str, str], set[object]] = defaultdict(set)
    for form, upos, lemma in lemma_counts:
        example = to_lowercase(normalizer.get_key(lemma)) if counts_lemmas else (form, lemma)
        examples[upos, rules[form, lemma]].add(example)
    lexicon: LemmaLexicon = {}
    affixes: defaultdict[str, set[str]] = defaultdict(set)
    for (form, upos, lemma), _ in lemma_counts.most_common():
        key, rule = normalizer.get_key(form), rules[form, lemma]
        entry = lexicon.setdefault(format_lexicon_key(key, upos), {})
        if len(examples[upos, rule]) >= _MIN_LEMMA_COUNT or rule == IDENTITY_RULE:
            entry[rule] = rule
            affixes[rule].add(to_lowercase(_get_affixes(key, *_get_affix_lengths(rule))))
        elif rule not in entry.values():
            index = 1 + sum(label[0] == INDEXED_LABEL_PREFIX for label in entry)
            entry[f"{INDEXED_LABEL_PREFIX}{index}"] = rule
    return lexicon, {rule: sorted(removed - {""}) for rule, removed in affixes.items()}


def _get_affix_lengths(rule: str) -> tuple[int, int]:
    _, prefix_length, suffix_length, _ = parse_rule(rule)
    return prefix_length, suffix_length


def _get_affixes(form: str, prefix_length: int, suffix_length: int) -> str:
    """Return the prefix and the suffix, joined by a tab, or "" if they would leave no stem."""
    if len(form) <= prefix_length + suffix_length:
        return ""
    return f"{form[:prefix_length]}\t{form[len(form) - suffix_length :]}"


def get_known_rules(
    lexicon: LemmaLexicon, form: str, upos: str, normalization: Normalization
) -> dict[str, str]:
    """Fall back to lower case, since a word may be capitalized only to start a sentence."""
    entry = lexicon.get(format_lexicon_key(form, upos))
    return entry or lexicon.get(format_lexicon_key(normalization.to_lowercase(form), upos), {})


def get_lemma_label(
    lexicon: LemmaLexicon, normalizer: FormNormalizer, form: str, upos: str, lemma: str
) -> str:
    """Return the label that gives `lemma`. If that is empty, the form's most frequent label."""
    key, base = normalizer.get_key(form), normalizer.get_base(form)
    normalization = normalizer.normalization
    for label, rule in get_known_rules(lexicon, key, upos, normalization).items():
        if not lemma or apply_rule(rule, base, normalization) == lemma:
            return label
    return derive_rule(base, lemma, normalization) if lemma else IDENTITY_RULE


class LemmaRuleFilter:
    """Selects, among the lemma labels of one UPOS, those that a form may take."""

    def __init__(
        self,
        labels: Sequence[str],
        affixes_by_rule: dict[str, list[str]],
        normalization: Normalization,
    ) -> None:
        self.normalization = normalization
        self.label_indices = {label: index for index, label in enumerate(labels)}
        self.affix_lengths = {
            _get_affix_lengths(rule) for rule in labels if rule in affixes_by_rule
        }
        self.rules_by_affixes = defaultdict(list)
        for rule in labels:
            for affixes in affixes_by_rule.get(rule, ()):
                self.rules_by_affixes[affixes].append(rule)

    def get_mask(self, form: str, known_labels: Iterable[str]) -> bytes:
        """Return one byte per label, which is 1 if the label is allowed.

        A form without `known_labels` takes the rules that removed the same affixes in training.
        """
        labels = [label for label in known_labels if label in self.label_indices]
        if not labels:
            labels = [IDENTITY_RULE]
            for lengths in self.affix_lengths:
                affixes = self.normalization.to_lowercase(_get_affixes(form, *lengths))
                labels += self.rules_by_affixes.get(affixes, ())
        mask = bytearray(len(self.label_indices))
        for label in labels:
            mask[self.label_indices.get(label, 0)] = True
        return bytes(mask)
