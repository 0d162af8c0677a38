"""Generated treebanks, one for each way of writing words that a tokenizer must learn.

A sentence is a string of tokens. `du=de+le` is a multiword token, a leading `~` means that no space
precedes the token, and `_` is a space inside it. Sentences are separated by ` | `.
"""

from random import Random

from transparse.core.multiword_tokens import get_surface_tokens

FRENCH_NOUNS = ["chat", "chien", "livre", "jardin", "train", "village", "roi", "pont"]
HEBREW_LETTERS = "גדזחטסעפצקר"  # none of them is a prefix
CHINESE_WORDS = [
    ["我们", "他", "老师", "学生", "朋友"],
    ["喜欢", "看", "买", "需要", "讨论"],
    ["音乐", "书", "电影", "苹果", "计算机"],
]


def generate_contractions(random):
    """`du` always contracts. `des` is `de les` after `parle`, and an article after `voit`."""
    noun = random.choice(FRENCH_NOUNS)
    predicate = random.choice(
        [
            f"parle du=de+le {noun}",
            f"parle des=de+les {noun}s",
            f"voit des {noun}s",
            f"voit le {noun} ~, ici",
            "voit l' ~ami",
            f"est au=à+le {noun}",
        ]
    )
    prefix = random.choice(["Il", "Elle", "On", "Le roi", "Du=De+le pont il"])
    return f"{prefix} {predicate} ~{random.choice('...?!')}"


def generate_prefixes(random):
    """Stems are random, so that only a productive rule can split the test sentences."""
    tokens = []
    for _ in range(random.randint(3, 6)):
        stem = "".join(random.choices(HEBREW_LETTERS, k=random.randint(3, 5)))
        words = [*random.choice(["", "", "ה", "ב", "ו", "וה"]), stem]
        tokens.append(f"{''.join(words)}={'+'.join(words)}" if words[1:] else stem)
    return " ".join([*tokens, "~."])


def generate_unspaced(random):
    return " ".join(f"~{random.choice(words)}" for words in [*CHINESE_WORDS, "。"])


def generate_inner_spaces(random):
    subject = random.choice(["Tôi", "Sinh_viên", "Giáo_viên", "Anh"])
    verb = random.choice(["mua", "yêu_thích", "đọc", "tìm_kiếm"])
    return f"{subject} {verb} {random.choice(['sách', 'máy_tính', 'âm_nhạc', 'báo'])} ~."


GENERATORS = {
    "contractions": generate_contractions,
    "prefixes": generate_prefixes,
    "unspaced": generate_unspaced,
    "inner-spaces": generate_inner_spaces,
}


def generate_sentences(name, count, seed):
    random = Random(seed)
    return [GENERATORS[name](random) for _ in range(count)]


def get_text(marked_text):
    tokens = (token.partition("=")[0] for token in marked_text.replace(" | ", " ").split(" "))
    return " ".join(tokens).replace(" ~", "").replace("_", " ").removeprefix("~")


def write_corpus(name, path, count=150, has_spacing=True):
    """Write CoNLL-U in which each word depends on the previous one, and return `path`."""
    sentences, lines = generate_sentences(name, count, seed=0), []
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=True):
        lines += [f"# text = {get_text(sentence)}"] * has_spacing
        tokens, word_id = sentence.split(" "), 0
        for token, next_token in zip(tokens, [*tokens[1:], following], strict=True):
            form, _, expansion = token.removeprefix("~").replace("_", " ").partition("=")
            misc = "SpaceAfter=No" if has_spacing and next_token.startswith("~") else "_"
            words = (expansion or form).split("+")
            if expansion:
                lines.append(
                    f"{word_id + 1}-{word_id + len(words)}\t{form}" + "\t_" * 7 + f"\t{misc}"
                )
                misc = "_"
            for word in words:
                upos, label = "X" if word.isalpha() else "PUNCT", "dep" if word_id else "root"
                cells = word_id + 1, word, word.lower(), upos, "_", "_", word_id, label, "_", misc
                lines.append("\t".join(map(str, cells)))
                word_id += 1
        lines.append("")
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def format_tokens(sentences):
    """Return sentences in this module's notation, without `~`."""

    def format_token(sentence, token):
        words = "+".join(sentence.column("form")[index] for index in token.words)
        return f"{token.form}={words}" if len(token.words) > 1 else token.form.replace(" ", "_")

    return " | ".join(
        " ".join(format_token(sentence, token) for token in get_surface_tokens(sentence))
        for sentence in sentences
    )
