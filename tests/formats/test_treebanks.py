"""Treebank downloads, from a local server with the URL layout of GitHub."""

import io
import socket
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import transparse
from tests.formats.support import format_sentence
from tests.formats.test_merging import EWT_TREEBANK, SKELETON, TREEBANK
from tests.formats.test_propbank import SPANS, list_spans
from tests.formats.test_up2 import MERGED, STAND_OFF
from tests.support import RO_TEST, read_corpus
from transparse import InputError, OutputError
from transparse.formats.treebanks import identify_cached_file
from transparse.formats.treebanks.role_corpora import SOURCES
from transparse.formats.treebanks.universal_dependencies import URL_VARIABLE

SENTENCES = read_corpus(RO_TEST)[:4]
TRAIN_A, TRAIN_B, DEV, TEST = map(format_sentence, SENTENCES)
ARCHIVE_PATH = "/UD_Old_Toy-X1/archive/refs/tags/r2.19.zip"
FILES = {
    "toy_x1-ud-train-b-1.conllu": TRAIN_B,
    "toy_x1-ud-train-a.conllu": TRAIN_A,
    "toy_x1-ud-dev.conllu": DEV,
    "toy_x1-ud-test.conllu": TEST,
    "not-to-release/toy_x1-ud-train-c.conllu": TEST,
    "README.md": "# Summary\r\n=== Machine-readable metadata ===\r\nLicense: CC BY-SA 4.0\r\n"
    "Includes text: yes\r\n",
}


def create_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(f"UD_Old_Toy-X1-r2.19/{name}", text)
    return buffer.getvalue()


class ArchiveHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        response = self.server.responses.get(self.path, 404)
        self.send_response(response if isinstance(response, int) else 200)
        self.end_headers()
        self.wfile.write(b"" if isinstance(response, int) else response)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), ArchiveHandler) as server:
        server.responses, server.requested_paths = {ARCHIVE_PATH: create_zip(FILES)}, []
        monkeypatch.setenv(URL_VARIABLE, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_treebank_is_downloaded_once_and_silently(server, cache_directory, capfd):
    treebank = transparse.fetch("Old_Toy-X1")
    actual = [
        [path.read_text("utf-8") for path in paths] for paths in (treebank.train, treebank.dev)
    ]
    assert (actual, treebank.licence) == ([[TRAIN_A, TRAIN_B], [DEV]], "CC BY-SA 4.0")
    assert transparse.fetch("ud:Old_Toy-X1") == transparse.fetch("UD_Old_Toy-X1") == treebank
    assert list((cache_directory / "ud").iterdir()) == [treebank.directory]
    assert (server.requested_paths, capfd.readouterr()) == ([ARCHIVE_PATH], ("", ""))


def test_concurrent_fetches_share_cache(cache_directory):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(transparse.fetch, ["Old_Toy-X1"] * 4)
    assert others == [first] * 3
    assert (len(first.train), list((cache_directory / "ud").iterdir())) == (2, [first.directory])


def test_read_accepts_treebank_names(server):
    actual = [read_corpus(f"ud:Old_Toy-X1{split}") for split in ("", ":dev", ":test")]
    assert actual == [SENTENCES[:2], SENTENCES[2:3], SENTENCES[3:]]
    server.responses[ARCHIVE_PATH.replace("2.19", "2.9")] = create_zip(
        {"a-ud-test.conllu": TRAIN_A, "LICENSE.txt": ""}
    )
    assert read_corpus("ud:Old_Toy-X1@2.9:test") == SENTENCES[:1]
    assert transparse.fetch("Old_Toy-X1@2.9").licence.endswith("LICENSE.txt")
    with pytest.raises(InputError, match="no train split, only :test"):
        read_corpus("ud:Old_Toy-X1@2.9")
    with pytest.raises(InputError, match="did you mean 'dev'"):
        read_corpus("ud:Old_Toy-X1:devel")


def test_commands_show_the_licence(cli):
    result = cli("fetch", "Old_Toy-X1")
    assert [line.split("\t")[0] for line in result.stdout.splitlines()] == [
        "train",
        "train",
        "dev",
        "test",
    ]
    assert "Downloading" in result.stderr
    result = cli("convert", "ud:Old_Toy-X1:dev", "--to", "conllu")
    assert result.stdout == DEV
    assert "Licence: CC BY-SA 4.0" in result.stderr
    assert "100.00" in cli("evaluate", "ud:Old_Toy-X1:test", "ud:Old_Toy-X1:test").stdout


def test_local_archive_is_used_offline(monkeypatch, cache_directory):
    local_archive = cache_directory / "ud" / "UD_Old_Toy-X1-r2.19.zip"
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv(URL_VARIABLE, f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}")
        with pytest.raises(InputError, match=f"no network.*{ARCHIVE_PATH}") as error:
            transparse.fetch("Old_Toy-X1")
        assert f"save it as {local_archive}" in str(error.value)
        local_archive.write_bytes(create_zip(FILES))
        assert read_corpus("ud:Old_Toy-X1") == SENTENCES[:2]


@pytest.mark.parametrize(
    ("response", "message"),
    [
        pytest.param(404, "no treebank Old_Toy-X1 in release 2.19", id="absent"),
        pytest.param(503, "HTTP status 503", id="busy"),
        pytest.param(create_zip(FILES)[:-99], "not a complete zip archive", id="truncated"),
        pytest.param(create_zip({"README.md": ""}), "no treebank in CoNLL-U", id="empty"),
    ],
)
def test_failed_download_leaves_cache_empty(response, message, server, cache_directory):
    server.responses[ARCHIVE_PATH] = response
    with pytest.raises(InputError, match=message):
        transparse.fetch("Old_Toy-X1")
    assert not list((cache_directory / "ud").iterdir())


@pytest.mark.parametrize("name", ["", "Toy", "../A-B", "A-B/../C", "/A-B", "A-B@../1", "A-B\n"])
def test_invalid_name_is_rejected_before_any_access(name, server, cache_directory):
    with pytest.raises(InputError, match="not a treebank name"):
        transparse.fetch(name)
    assert not server.requested_paths
    assert not cache_directory.exists()


def test_archive_members_cannot_escape_cache(server, tmp_path):
    server.responses[ARCHIVE_PATH] = create_zip(
        {"../../../a-ud-dev.conllu": TRAIN_A, "a-ud-test.conllu": TRAIN_A}
    )
    assert transparse.fetch("Old_Toy-X1").test == list(tmp_path.rglob("*.conllu"))


def test_unwritable_cache_is_reported(cache_directory):
    cache_directory.parent.write_text("")
    with pytest.raises(OutputError, match="can't cache the treebank"):
        transparse.fetch("Old_Toy-X1")


@pytest.mark.parametrize("is_unpacked", [True, False])
def test_treebank_cached_under_previous_default_needs_no_request(
    is_unpacked, server, cache_directory
):
    archive = cache_directory / "ud" / "UD_Old_Toy-X1-r2.16.zip"
    archive.parent.mkdir(parents=True)
    archive.write_bytes(create_zip({"a-ud-train.conllu": TEST}))
    if is_unpacked:
        transparse.fetch("Old_Toy-X1@2.16")
        archive.unlink()
    assert transparse.fetch("Old_Toy-X1").release == "2.16"
    assert (read_corpus("ud:Old_Toy-X1"), server.requested_paths) == (SENTENCES[3:], [])
    transparse.fetch("Old_Toy-X1@2.19")
    assert read_corpus("ud:Old_Toy-X1") == SENTENCES[:2]


def test_treebank_without_text_is_refused(server):
    server.responses[ARCHIVE_PATH] = create_zip(
        FILES | {"README.md": "License: CC\r\nIncludes text: no\r\n"}
    )
    for open_treebank in (transparse.fetch, read_corpus):  # downloaded, and then cached
        with pytest.raises(InputError, match=r"without its words.*Includes text: no"):
            open_treebank("ud:Old_Toy-X1")
    assert server.requested_paths == [ARCHIVE_PATH]


@pytest.fixture
def role_server(server, monkeypatch):
    """Also serve both kinds of roles, and the releases of their treebanks."""
    for source in SOURCES.values():
        monkeypatch.setenv(source.url_variable, f"http://127.0.0.1:{server.server_port}/")
    readme = {"README.md": FILES["README.md"].replace("BY-SA", "BY-NC")}
    misaligned_treebank = EWT_TREEBANK.replace("\tNN\t", "\tVB\t")
    archives = {
        "/UD_English-EWT/archive/refs/tags/r2.16.zip": readme
        | {"en-ud-train.conllu": misaligned_treebank, "en-ud-dev.conllu": EWT_TREEBANK},
        "/propbank-release/archive/4abade0.zip": {
            "data/google/ewt/email/00/a_1.xml.gold_skel": SKELETON,
            "data/ontonotes/a.gold_skel": "another layout",
        },
        "/UD_Old_Toy-X1/archive/refs/tags/r2.9.zip": readme
        | {"toy-ud-train.conllu": TREEBANK, "toy-ud-dev.conllu": TREEBANK},
        "/UP_Old_Toy-X1/archive/HEAD.zip": {
            "toy-up-train.conllup": STAND_OFF,
            "toy-up-dev.conllup": STAND_OFF.replace("6-6", "6-7"),
        },
    }
    server.responses |= {path: create_zip(files) for path, files in archives.items()}
    return server


def test_propbank_is_joined_once_and_shows_both_licences(role_server, cli):
    for _ in range(2):
        messages = cli("convert", "propbank:English-EWT:dev", "--to", "up2", "-o", "dev").stderr
        assert "CC BY-SA 4.0 (PropBank); CC BY-NC 4.0 (Universal Dependencies)" in messages
        assert "Merged 3 of the treebank's 4 sentences. Omitted 1 whose words" in messages
    assert len(role_server.requested_paths) == 2
    assert list(map(list_spans, read_corpus("dev"))) == [SPANS, []]
    assert [sentence[0].form for sentence in read_corpus("propbank:English-EWT")] == ["Woof"]


def test_universal_propositions_are_joined_by_split(role_server):
    corpus = transparse.fetch("up:Old_Toy-X1")
    assert [path.read_text() for path in corpus.train] == [MERGED]
    assert corpus.licence.startswith("CDLA-Sharing-1.0 (Universal Propositions 2.0); CC BY-NC")
    with pytest.raises(InputError, match="no dev split, only :train"):
        read_corpus("up:Old_Toy-X1:dev")


@pytest.mark.parametrize(
    ("name", "response", "message"),
    [
        ("propbank:Old_Toy-X1", 404, "PropBank has only English-EWT"),
        ("up:Old_Toy-X1", 404, "no treebank Old_Toy-X1 in Universal Propositions"),
        ("up:Old_Toy-X1", b"<html>", "not a complete zip archive"),
        ("up:Old_Toy-X1", create_zip({"README.md": ""}), "has no roles"),
    ],
    ids=range(4),
)
def test_failed_download_of_roles_caches_none(
    name, response, message, role_server, cache_directory
):
    role_server.responses["/UP_Old_Toy-X1/archive/HEAD.zip"] = response
    with pytest.raises(InputError, match=message):
        transparse.fetch(name)
    assert not list(cache_directory.glob("up/*"))


@pytest.mark.parametrize(
    "name", ["ud:Old_Toy-X1@2.19", "up:Old_Toy-X1@2.9", "propbank:English-EWT@2.16"]
)
def test_cached_file_is_identified(name, role_server):
    assert identify_cached_file(read_corpus(name)[0].origin.file).full_name == name
    assert identify_cached_file(RO_TEST) is None
