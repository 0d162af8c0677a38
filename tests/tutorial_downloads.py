"""Small stand-ins, made from the bundled sample, for the files that the tutorial downloads."""

import shutil

import attrs

from tests.formats.test_role_outputs import FRAMES_3_1
from tests.support import EN_TEST, EN_TRAIN, read_corpus, with_columns
from transparse.formats import Conversion
from transparse.formats.treebanks.role_corpora import SOURCES
from transparse.formats.treebanks.universal_dependencies import URL_VARIABLE

# A URL without a scheme fails before any connection, so no example can reach a network.
OFFLINE_ENVIRONMENT = dict.fromkeys(
    [URL_VARIABLE, *(source.url_variable for source in SOURCES.values())], "offline"
)


def create_downloads(directory):
    """Write the frame files to `directory`, and the corpus's archives to its cache."""
    cache, source = directory / "cache" / "transparse", SOURCES["propbank"]
    treebank, skeletons = directory / "treebank", directory / "propbank" / "google" / "ewt"
    treebank.mkdir()
    skeletons.mkdir(parents=True)
    for split, path in [("train", EN_TRAIN), ("test", EN_TEST)]:
        sentences = [
            create_treebank_sentence(sentence, f"{split}-{number:04}")
            for number, sentence in enumerate(read_corpus(path)[:30], 1)
        ]
        Conversion("conllu").write(sentences, treebank / f"en-ud-{split}.conllu")
        Conversion("propbank").write(sentences, skeletons / f"{split}.gold_skel")
    for name, archive in [
        ("treebank", cache / "ud" / f"UD_English-EWT-r{source.release}"),
        ("propbank", cache / "propbank" / source.repository),
    ]:
        shutil.make_archive(archive, "zip", directory, name)
    (directory / "eat.xml").write_text(FRAMES_3_1)
    shutil.make_archive(directory / "frames", "gztar", directory, "eat.xml")


def create_treebank_sentence(sentence, sentence_id):
    """Add the identifier and the spacing that a treebank has."""
    misc = ["_"] * (len(sentence) - 2) + ["SpaceAfter=No", "_"]
    sentence = with_columns(Conversion("up")(sentence), misc=tuple(misc))
    return attrs.evolve(sentence, non_word_lines=((0, f"# sent_id = {sentence_id}"),))
