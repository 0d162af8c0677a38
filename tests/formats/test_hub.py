"""Models named by `hf://` URIs, from a local server with the Hub's protocol."""

import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import transparse
from tests.support import RO_TEST, RO_TRAIN
from transparse import ModelError, OutputError

URI = "hf://owner/repository/models/ro.model"


class HubHandler(BaseHTTPRequestHandler):
    """Serves `server.files`, whose keys are revisions, as the file of `URI`."""

    def do_HEAD(self):
        self.server.methods.append(self.command)
        _, _, repository, _, revision, name = self.path.split("/", 5)
        error_codes = {
            "GatedRepo": repository == "gated",
            "RepoNotFound": repository != "repository",
            "RevisionNotFound": revision not in self.server.files,
            "EntryNotFound": name != "models/ro.model",
        }
        error_code = next(filter(error_codes.get, error_codes), None)
        content = b"" if error_code else self.server.files[revision]
        digest = hashlib.sha1(content).hexdigest()
        headers = {"ETag": digest, "X-Repo-Commit": digest}
        self.send_response(404 if error_code else 200)
        for key, value in ({"X-Error-Code": error_code} if error_code else headers).items():
            self.send_header(key, value)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path, get_trained_model):
    with HTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.methods = []
        server.files = {
            revision: get_trained_model(name).path.read_bytes()
            for revision, name in {"main": "liblinear", "v1": "svm"}.items()
        }
        endpoint = f"http://127.0.0.1:{server.server_port}"
        constants = {
            "ENDPOINT": endpoint,
            "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_ETAG_TIMEOUT": 60,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in constants.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_model_is_downloaded_once_and_then_loads_offline(server, get_trained_model, monkeypatch):
    expected = get_trained_model("liblinear").parser.info()
    assert transparse.load(URI).info() == transparse.read_model_info(URI) == expected
    assert server.methods == ["HEAD", "GET", "HEAD"]
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert transparse.load(URI).info() == expected
    with pytest.raises(ModelError, match="not cached, and HF_HUB_OFFLINE is set"):
        transparse.load("hf://owner/repository@v1/models/ro.model")
    assert len(server.methods) == 3


def test_revision_selects_the_model():
    assert transparse.load("hf://owner/repository@v1/models/ro.model").metadata.learner == "svm"


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("hf://owner/other/ro.model", "no repository owner/other"),
        ("hf://owner/gated/ro.model", "is gated"),
        ("hf://owner/repository@v2/models/ro.model", "has no revision v2"),
        ("hf://owner/repository/ro.model", "has no file ro.model"),
        ("hf://owner/repository/../ro.model", "can't download"),
        *(
            (uri, "expected hf://OWNER/REPO")
            for uri in ("hf://", "hf://owner", "hf://owner/repository", "hf://datasets/a/b/c")
        ),
    ],
)
def test_invalid_uri_is_reported(uri, message):
    with pytest.raises(ModelError, match=message) as error:
        transparse.load(uri)
    assert str(error.value).startswith(f"{uri}: ")


def test_timeout_that_overflows_is_reported(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 10**12)
    with pytest.raises(ModelError, match="HF_HUB_ETAG_TIMEOUT"):
        transparse.load(URI)


def test_error_in_the_file_names_the_uri(server):
    server.files["main"] = b"text"
    with pytest.raises(ModelError, match=f"^{URI}: this is not a transparse model"):
        transparse.load(URI)


def test_commands_accept_a_uri(cli, get_trained_model, get_tokenizer_path, in_process_solver):
    expected = cli("parse", get_trained_model("liblinear").path, RO_TEST).stdout
    assert cli("parse", URI, RO_TEST).stdout == expected
    assert (
        cli("parse", get_tokenizer_path("contractions"), RO_TEST, "--then", URI).stdout == expected
    )
    cli("parse", URI, RO_TEST, "-o", "parsed/")
    assert Path("parsed", RO_TEST.name).read_text("utf-8") == expected
    cli("train", "--system", "arc-eager", RO_TEST, "--self-train", RO_TRAIN, "--teacher", URI)
    assert transparse.read_model_info("arc-eager.model")["training"]["self_trained"]
    assert f"transparse parse {URI} " in cli("info", URI, "--card").stdout


def test_spacy_component_accepts_a_uri():
    import spacy

    component = spacy.blank("ro").add_pipe("transparse", config={"model": URI})
    assert component.chain.parsers[0].metadata.learner == "liblinear"


def test_uri_is_not_an_output(cli, server, get_trained_model):
    with pytest.raises(OutputError, match="hf upload"):
        get_trained_model("liblinear").parser.save(URI)
    assert "hf upload" in cli("calibrate", URI, RO_TEST).stderr
    assert not server.methods


def test_local_model_does_not_import_the_hub_library(get_trained_model):
    script = (
        f"import sys, transparse; transparse.load({str(get_trained_model('liblinear').path)!r});"
        "assert 'huggingface_hub' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
