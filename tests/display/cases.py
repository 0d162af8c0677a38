"""Sentences and derivations that are hard to draw."""

from transparse import Frame, Role, Sentence
from transparse.display.viewer import ViewerStep

MARKUP_STRINGS = [
    "<script>window.ran=1</script>",
    "</script>",
    "</template><img src=x>",
    "<!--",
    "]]>",
    "{{x}}",
    "[bold]",
    "&amp;\"'",
]
CONTROL_STRINGS = [
    "\x1b[31m",
    "\x00",
    "\x9b2J",
    "\x07\x08",
    "\u202eab",
    "\ufffe",
    "\ud800",
    "\u2028",
]


def create_chain(forms, labels=None, **columns):
    """Return a sentence in which each word depends on the previous one."""
    sentence = Sentence.from_words(forms, **columns)
    return sentence.with_tree(range(len(forms)), labels or ["dep"] * len(forms))


def create_sentence_from_texts(texts):
    """Return a sentence with `texts` as its forms, tags, labels, roleset, roles and `sent_id`."""
    roles = [Role(word, text) for word, text in enumerate(texts, 1)]
    sentence = create_chain(texts, texts, upos=texts).with_frames([Frame(1, texts[0], roles)])
    return Sentence(sentence.columns, non_word_lines=((0, f"# sent_id = {''.join(texts[:3])}"),))


def create_long_sentence(tokens, separator=" "):
    """Repeat `tokens` to six clauses, whose first words depend on the sentence's first word.

    A token is a form, or a multiword token's form followed by its words.
    """
    forms, heads, lines = [], [], []
    for _ in range(6):
        clause_start = len(forms) + 1
        for token in tokens:
            form, *words = token.split()
            if words:
                cells = [f"{len(forms) + 1}-{len(forms) + len(words)}", form, *"_" * 8]
                lines.append((len(forms), "\t".join(cells)))
            forms += words or [form]
        heads += [int(clause_start > 1), *range(clause_start, len(forms))]
    text = separator.join([token.split()[0] for token in tokens] * 6)
    sentence = Sentence.from_words(
        forms,
        head=heads,
        deprel=[("obj", "nmod:poss", "det")[index % 3] for index in range(len(forms))],
        lemma=[f"{form}!" for form in forms],
        feats=["Number=Sing"] * len(forms),
        misc=["ArcConfidence=0.25"] * len(forms),
    )
    return Sentence(sentence.columns, non_word_lines=((0, f"# text = {text}"), *lines))


def rotate_labels(sentence):
    labels = sentence.column("deprel")
    return sentence.with_tree(sentence.heads(), [*labels[1:], labels[0]])


def create_derivation(sentence):
    """Return the sentence and one viewer step per word, which attaches that word."""
    return sentence, [
        ViewerStep(
            {"Stack": [word.id - 1], word.deprel: list(range(word.id, len(sentence) + 1))},
            f"ARC({word.deprel})",
            (word.head, word.id, word.deprel),
            [(f"ARC({word.deprel})", 1.5), ("SHIFT", float("-inf"))],
            [(word.form, -0.25)],
        )
        for word in sentence
    ]


GOLD = Sentence.from_words(["Ana", "are", "mere", "."]).with_tree(
    [2, 0, 2, 2], ["nsubj", "root", "obj", "punct"]
)
PREDICTED = GOLD.with_tree([2, 0, 1, 2], ["nsubj:pass", "root", "nmod", "punct"])
HEBREW = create_chain(["Python", "היא", "שפה", "טובה", "."])
ARABIC = create_chain(["قرأ", "الولد", "الكتاب", "."])
FRENCH = create_long_sentence(["parler", "du de le", "développement", "économique", ","])
CHINESE = create_long_sentence(["企业界", "陆续", "提供", "捐款", "，"], separator="")
HEBREW_TOKENS = create_long_sentence(["חיזוק", "הממשלה ה ממשלה", "ומודאג ו מודאג", ","])
# Arcs that cross, a 2-cycle, two roles on one arc, and a role on the predicate itself.
COMPLEX_SENTENCE = Sentence.from_words(
    list("abcde"),
    head=[3, 4, 0, 3, 2],
    deprel=["acl:relcl", "advcl", "root", "xcomp", "obl:agent"],
    misc=["ArcConfidence=0.5"] * 5,
).with_frames(
    [
        Frame(1, "a.01", [Role(1, "A0"), Role(2, "A1"), Role(4, "AM-TMP")]),
        Frame(2, "b.01", [Role(1, "A1"), Role(1, "A2"), Role(5, "AM-LOC")]),
    ]
)
