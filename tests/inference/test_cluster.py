"""Parsing and feature selection on a real Dask cluster. Its workers have another directory."""

import asyncio
import gzip
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import dask
import psutil
import pytest
from distributed import Client, Security
from distributed.core import rpc

import transparse
from tests.support import EN_TRAIN, RO_TEST, RO_TRAIN, read_corpus
from transparse.core.progress import Progress
from transparse.inference.bulk import cluster_runner, work_units
from transparse.inference.cluster import open_worker_pool
from transparse.inference.cluster.connection import connect_to_cluster
from transparse.inference.cluster.worker_pool import WorkerPool

TEXT = RO_TEST.read_text("utf-8")


@pytest.fixture(scope="module")
def client():
    with connect_to_cluster("local", 2) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture
def scheduler_address(client):
    """The cluster's address, with its credentials in Dask's configuration as a user sets them."""
    tls = client.security.get_tls_config_for_role("client")
    credentials = {
        "distributed.comm.tls.ca-file": tls["ca_file"],
        "distributed.comm.tls.client.cert": tls["cert"],
        "distributed.comm.tls.client.key": tls["key"],
    }
    with dask.config.set(credentials):
        yield client.scheduler.address


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, working_directory):
    monkeypatch.setattr(work_units, "CHUNK_BYTES", 4000)


def read_outputs(directory):
    return {path.name: path.read_bytes() for path in Path(directory).glob("[!.]*")}


def parse_locally_and_on_cluster(client, model, inputs="in/*", **options):
    """Assert that the cluster and one process agree in outputs and counts. Return the outputs."""
    shutil.copy(model, "model")
    local_result = transparse.parse_files("model", inputs, "local/", threads=2, **options)
    cluster_result = transparse.parse_files("model", inputs, "cluster/", cluster=client, **options)
    assert read_outputs("local") == read_outputs("cluster")
    assert cluster_result.words == local_result.words > 0
    assert (cluster_result.sentences, cluster_result.replaced_deps) == (
        local_result.sentences,
        local_result.replaced_deps,
    )
    return read_outputs("local")


def test_all_input_formats_match_local_output(client, scheduler_address, get_trained_model, cli):
    model, names = get_trained_model("svm"), "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
    Path("in").mkdir()
    files = {
        "long.gz": gzip.compress(RO_TRAIN.read_bytes() * 2),
        "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        "plus": f"# global.columns = {names}\n{TEXT}".encode(),
        "stray": (TEXT.replace("\n1\t", "\n\n1\t") + "# the end\n" * 900).encode(),
        "empty": b"",
    }
    for name, content in files.items():
        Path("in", name).write_bytes(content)
    transparse.write(model.test, "in/short.xz")
    transparse.write(model.test, "in/x", format="conllx")
    outputs = parse_locally_and_on_cluster(client, model.path)
    assert outputs["plus"].count(b"global.columns") == 1
    assert read_corpus("cluster/windows") == list(model.parser.pipe(model.test))
    assert (
        "7 skipped"
        in cli("parse", "model", "in/*", "-o", "local", "--cluster", scheduler_address).stderr
    )
    stdout_result = cli("parse", "model", "in/plus", "--cluster", scheduler_address)
    assert stdout_result.stdout_bytes == outputs["plus"]


@pytest.mark.parametrize(
    "options",
    [
        {"confidence": True, "beam": 2},
        {"k_best": 2},
        {"keep_arcs": True, "to": "jsonl"},
        {"to": "dga", "encoding": "utf-16"},
    ],
)
def test_parse_options_match_local_output(client, tagged_model_path, options):
    Path("in").write_text(TEXT, options.get("encoding", "utf-8"))
    (output,) = parse_locally_and_on_cluster(client, tagged_model_path, "in", **options).values()
    assert output != TEXT.encode()


def test_text_ids_and_xml_root_span_work_units(client, tagged_model_path):
    sentences = read_corpus(RO_TEST) * 4
    Path("text").write_text(
        "\n".join(" ".join(sentence.column("form")) for sentence in sentences), "utf-8"
    )
    parse_locally_and_on_cluster(client, tagged_model_path, "text", format="tokens")
    numbers = [int(sentence.metadata["sent_id"]) for sentence in read_corpus("cluster/text.conllu")]
    assert numbers == list(range(1, len(sentences) + 1))
    transparse.write(sentences, "xml", format="dga")
    outputs = parse_locally_and_on_cluster(client, tagged_model_path, "xml")
    assert outputs["xml"].count(b"DGAdoc>") == 2


@pytest.mark.parametrize("format", ["text", "lines"])
def test_learned_tokenizer_matches_local_output(client, get_tokenizer_path, format):
    Path("in").write_text("Il parle du chat. Elle voit qqn. ici.\n" * 100, "utf-8")
    Path("exceptions").write_text("qqn.\n", "utf-8")
    options = {"format": format, "exceptions": "exceptions"}
    model_path = get_tokenizer_path("contractions")
    (output,) = parse_locally_and_on_cluster(client, model_path, "in", **options).values()
    assert output.count(b"3-4\tdu\t") == output.count(b"\tqqn.\t") == 100


def test_chain_matches_local_output(client, get_trained_model):
    transparse.write(read_corpus(EN_TRAIN)[:40], "in", format="conllu")
    parse_locally_and_on_cluster(
        client, get_trained_model("svm").path, "in", then=[get_trained_model("roles").path]
    )
    assert all(sentence.has_tree and sentence.has_roles for sentence in read_corpus("cluster/in"))


def test_network_scores_match_local_output(client, get_trained_model):
    parse_locally_and_on_cluster(
        client,
        get_trained_model("roles").path,
        EN_TRAIN,
        k_best=8,
        given_predicates=True,
        device="cpu",
    )


def test_errors_match_local_errors(scheduler_address, get_trained_model, cli):
    Path("in").mkdir()
    Path("in/a").write_text(f"{TEXT}1\tshort\n\n{TEXT * 5}", "utf-8")
    Path("in/b.gz").write_bytes(gzip.compress(RO_TRAIN.read_bytes())[:-99])
    Path("in/c").write_bytes(TEXT.encode() + b"\xff")
    Path("in/d").write_text(TEXT, "utf-8")
    arguments = ["parse", get_trained_model("svm").path, "in/*"]
    cluster_flags = ["--cluster", scheduler_address]
    local_result, cluster_result = (
        cli(*arguments, "-o", "local"),
        cli(*arguments, "-o", "cluster", *cluster_flags),
    )
    assert (cluster_result.exit_code, cluster_result.stderr) == (1, local_result.stderr)
    assert f"in/a:{TEXT.count(chr(10)) + 1}:" in cluster_result.stderr
    assert list(read_outputs("cluster")) == ["d"]
    for flag in ("--beam=0", "--device=cuda", "--confidence"):
        local_result, cluster_result = (
            cli(*arguments, "-o", "unused", flag),
            cli(*arguments, "-o", "unused", flag, *cluster_flags),
        )
        assert (cluster_result.exit_code, cluster_result.stderr) == (2, local_result.stderr)


def test_state_is_created_once_and_submission_is_bounded(client):
    submitted = []
    jobs = (submitted.append(index) or index for index in range(40))
    with open_worker_pool(client, uuid4, 1, Progress()) as pool:
        results = pool.map(lambda state, job: (job, os.getpid(), state), jobs)
        first_result = next(results)
        assert len(submitted) < 10
        job_order, processes, states = zip(first_result, *results, strict=True)
    assert job_order == tuple(range(40))
    assert len(set(states)) == len(set(processes)) == 2
    assert not list_state_plugins(client)


def list_state_plugins(client):
    plugin_names = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    return [name for names in plugin_names for name in names if name.startswith("transparse")]


def test_state_is_freed_after_client_disconnects(client, scheduler_address):
    with Client(scheduler_address, set_as_default=False) as other_client:
        WorkerPool(other_client, uuid4, Progress()).__enter__()
        assert list_state_plugins(client)
    deadline = time.monotonic() + 60
    while list_state_plugins(client):
        assert time.monotonic() < deadline


def test_feature_selection_matches_local_result(client, write_file):
    start_features = write_file("InputColumn(POSTAG, Stack[0])\nInputColumn(FORM, Input[3])\n")
    options = {
        "features": start_features,
        "candidates": write_file("InputColumn(POSTAG, Input[0])", "candidates"),
    }
    options |= {"folds": 2, "threads": 1}
    selection = transparse.select_features(read_corpus(RO_TEST), cluster=client, **options)
    assert selection == transparse.select_features(read_corpus(RO_TEST), **options)
    assert selection.score > selection.start_score


def test_local_cluster_listens_only_on_loopback(client):
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    connections = [connection for process in processes for connection in process.net_connections()]
    assert {connection.laddr.ip for connection in connections if connection.status == "LISTEN"} == {
        "127.0.0.1"
    }


def test_local_cluster_accepts_only_its_own_certificate(client):
    async def request_identity(address, connection_args, timeout=0.2):
        async with rpc(address, connection_args=connection_args, timeout=timeout) as server:
            return await server.identity()

    client_arguments = client.security.get_connection_args("client")
    # Both trust the server's certificate, so only the server can end the connection.
    ca_file = client.security.tls_ca_file
    no_certificate = ssl.create_default_context(cadata=ca_file)
    no_certificate.check_hostname = False
    no_certificate.verify_flags = client_arguments["ssl_context"].verify_flags
    other_run = Security.temporary()
    other_run.tls_ca_file = ca_file
    workers = client.scheduler_info()["workers"]
    nannies = [worker["nanny"] for worker in workers.values()]
    assert len(nannies) == 2
    for address in (client.scheduler.address, *workers, *nannies):
        assert address.startswith("tls://")
        with pytest.raises(OSError):  # noqa: PT011 (the subclass depends on timing)
            asyncio.run(request_identity(address.replace("tls://", "tcp://"), {}))
        for arguments in ({"ssl_context": no_certificate}, other_run.get_connection_args("client")):
            with pytest.raises(OSError):  # noqa: PT011
                asyncio.run(request_identity(address, arguments))
        assert asyncio.run(request_identity(address, client_arguments, 60))["type"]


def test_local_workers_are_single_threaded_and_ignore_sigint(client):
    worker_pids = client.run(os.getpid)
    for pid in worker_pids.values():
        os.kill(pid, signal.SIGINT)
    assert client.run(os.getpid) == worker_pids
    assert list(client.nthreads().values()) == [1, 1]


def test_parse_survives_worker_deaths(client, get_trained_model, monkeypatch):
    """Kill both workers in turn while they hold jobs, so the restarted ones must finish."""
    model, worker_pids = get_trained_model("svm"), list(client.run(os.getpid).values())

    def read_and_kill_workers(*arguments):
        units = list(work_units.read_work_units(*arguments))
        for index, unit in enumerate(units):
            if index in (len(units) // 2, len(units) - 4):
                psutil.Process(worker_pids.pop()).kill()
            yield unit

    monkeypatch.setattr(cluster_runner, "read_work_units", read_and_kill_workers)
    transparse.parse_files(model.path, RO_TRAIN, "out", cluster=client)
    assert not worker_pids
    assert read_corpus("out") == list(model.parser.pipe(model.train))


def test_local_cluster_closes_with_suspended_worker():
    with connect_to_cluster("local", 1) as client:
        (worker,) = map(psutil.Process, client.run(os.getpid).values())
        worker.suspend()
    assert not worker.is_running()


def test_unreachable_scheduler_is_reported(get_trained_model, cli):
    with (
        socket.socket() as unlistening_socket,
        dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}),
    ):
        unlistening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}"
        result = cli("parse", get_trained_model("svm").path, RO_TEST, "--cluster", address)
    assert result.exit_code == 1
    assert f"can't reach the cluster {address}" in result.stderr


SCRIPT = """
import os, sys, transparse
before = dict(os.environ)
transparse.parse_files(*sys.argv[1:], cluster="local", threads=1)
assert dict(os.environ) == before
"""


def test_script_needs_no_main_guard_and_prints_nothing(get_trained_model, write_file):
    model = get_trained_model("svm")
    command = [sys.executable, write_file(SCRIPT, "script.py"), model.path, RO_TEST, "out"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONHASHSEED"}
    result = subprocess.run(command, capture_output=True, env=environment)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert read_corpus("out") == list(model.parser.pipe(model.test))
