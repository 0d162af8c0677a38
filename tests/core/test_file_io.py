import bz2

import pytest

import transparse
from tests.support import RO_TRAIN, read_corpus
from transparse.core.file_io import open_input


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_damaged_compressed_file_raises_input_error(suffix, tmp_path):
    path = tmp_path / f"corpus.{suffix}"
    transparse.write(read_corpus(RO_TRAIN), path)
    content = path.read_bytes()
    for damaged in (content[:-500], content[:30] + b"\xff" * 50 + content[80:]):
        path.write_bytes(damaged)
        with pytest.raises(transparse.InputError, match=f"corpus.{suffix}: can't read"):
            read_corpus(path)


@pytest.mark.parametrize("actual_suffix", ["conllu", "xz"])
def test_compression_is_detected_by_content(actual_suffix, tmp_path):
    path = tmp_path / f"corpus.{actual_suffix}"
    transparse.write(read_corpus(RO_TRAIN), path)
    assert read_corpus(path.rename(tmp_path / "corpus.gz")) == read_corpus(RO_TRAIN)


@pytest.mark.parametrize("content", [b"", b"BZh", b"BZh is Brittany.", b"BZh91 is a code."])
def test_text_that_starts_like_bzip2_is_not_decompressed(content, tmp_path):
    for stored in content, bz2.compress(content):
        (tmp_path / "text").write_bytes(stored)
        with open_input(tmp_path / "text") as stream:
            assert stream.read() == content
