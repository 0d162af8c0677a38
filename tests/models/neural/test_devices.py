import pytest
import torch

import transparse
from tests.support import (
    EN_TEST,
    EN_TRAIN,
    SMALL_NETWORK,
    create_sentence,
    read_corpus,
    train_role_labeler,
)
from transparse import OptionError
from transparse.models.neural import devices
from transparse.models.neural.network import Network
from transparse.training.neural import distributed
from transparse.training.neural.torchrun_environment import ProcessRanks

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:99", "meta"])
def test_unavailable_device_is_rejected(device, get_trained_model):
    with pytest.raises(OptionError, match="device"):
        train_role_labeler(device=device)
    with pytest.raises(OptionError, match="device"):
        transparse.load(get_trained_model("roles").path, device=device)


@pytest.mark.parametrize(
    ("architectures", "capabilities", "expected"),
    [
        (["sm_75", "sm_80"], [(8, 6)], "cuda:0"),
        (["sm_75", "sm_90a", "sm_100"], [(6, 1), (10, 3)], "cuda:1"),
        (["sm_75", "sm_86"], [(8, 0), (12, 0)], "cpu"),
        (["sm_75", "compute_90"], [(12, 0)], "cuda:0"),
        (["gfx90a", "gfx1100"], [(11, 0)], "cuda:0"),
    ],
)
def test_gpu_without_kernels_is_not_chosen(architectures, capabilities, expected, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.current_device", lambda: 0)
    monkeypatch.setattr("torch.cuda.device_count", capabilities.__len__)
    monkeypatch.setattr("torch.cuda.get_device_capability", capabilities.__getitem__)
    monkeypatch.setattr("torch.cuda.get_arch_list", architectures.copy)
    assert str(devices.resolve_device("auto")) == expected
    if expected != "cuda:0":
        with pytest.raises(OptionError, match=r"compute capability \d\.\d.*sm_75"):
            devices.resolve_device("cuda")


def test_distributed_process_selects_its_gpu_first(monkeypatch):
    calls, device = [], torch.device("cuda:1")
    monkeypatch.setattr(distributed, "get_process_ranks", lambda: ProcessRanks(1, 2, 1, 2))
    monkeypatch.setattr("torch.cuda.set_device", calls.append)
    monkeypatch.setattr(
        "torch.distributed.init_process_group", lambda *_, **__: calls.append("init")
    )
    monkeypatch.setattr("atexit.register", lambda _: None)
    distributed.ProcessGroup(device)
    assert calls == [device, "init"]


def test_device_is_not_stored_in_model(get_trained_model):
    assert "device" not in get_trained_model("roles").parser.info()["options"]


def test_out_of_memory_raises_device_error(get_trained_model, monkeypatch):
    def raise_out_of_memory(*_):
        raise torch.OutOfMemoryError

    model = get_trained_model("roles")
    monkeypatch.setattr(Network, "forward", raise_out_of_memory)
    monkeypatch.setattr(Network, "move_to_device", raise_out_of_memory)
    for operation in (
        train_role_labeler,
        lambda: transparse.load(model.path),
        lambda: model.parser.parse(model.test[0]),
    ):
        with pytest.raises(transparse.DeviceError, match="--device cpu"):
            operation()


def test_bfloat16_is_rejected_without_cpu_support(monkeypatch):
    monkeypatch.setattr(devices, "_has_bfloat16_kernels", lambda: False)
    with pytest.raises(OptionError, match="float32"):
        train_role_labeler(precision="bfloat16")


@pytest.mark.skipif(not devices._has_bfloat16_kernels(), reason="this processor has no bfloat16")
def test_precision_option_changes_loss(working_directory):
    for precision in ("float32", "bfloat16"):
        train_role_labeler(read_corpus(EN_TEST)[:4], precision=precision, epochs=1, log=precision)
    losses = [
        (working_directory / name).read_text().split(",")[1] for name in ("float32", "bfloat16")
    ]
    assert losses[0] != losses[1]


@needs_cuda
@pytest.mark.filterwarnings("error:RNN module weights")
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("variant", ["plain", "paper", "vectors", "frozen", "tuned"])
def test_model_parses_identically_on_cpu_and_cuda(
    device, variant, bert, write_file, working_directory
):
    options = {
        "plain": {},
        "paper": {"preset": "paper", "batch_sentences": 8},
        "vectors": {"vectors": write_file("the 1 2 3\nshe 3 2 1\n")},
        "frozen": {"bert": bert},
        "tuned": {"bert": bert, "fine_tune": True},
    }[variant]
    parser = train_role_labeler(read_corpus(EN_TRAIN), device=device, epochs=6, **options)
    assert parser.scorer.network.device.type == device
    assert parser.info()["dev_scores"]["labeled_f1"] > 40
    parser.save("model")
    test_sentences = [
        *read_corpus(EN_TEST),
        transparse.Sentence.from_words(["a"] * 300, lemma=["a"] * 300),
    ]
    on_cpu, on_cuda = transparse.load("model", device="cpu"), transparse.load("model")
    assert on_cuda.scorer.network.device.type == "cuda"
    for beam in (1, 5):
        assert (
            list(on_cuda.pipe(test_sentences, beam=beam))[:-1]
            == list(on_cpu.pipe(test_sentences, beam=beam))[:-1]
        )


@needs_cuda
def test_joint_model_parses_identically_on_cpu_and_cuda(working_directory):
    train, test = read_corpus(EN_TRAIN), read_corpus(EN_TEST)
    options = SMALL_NETWORK | {"with_tagger": True, "dev": test, "device": "cuda"}
    parser = transparse.train(train, system=["tree-pointer", "srl-pointer"], **options)
    assert parser.info()["dev_scores"]["labeled_f1"] > 30
    parser.save("model")
    words = [transparse.Sentence.from_words(sentence.column("form")) for sentence in test]
    assert list(parser.pipe(words)) == list(transparse.load("model", device="cpu").pipe(words))


@needs_cuda
@pytest.mark.parametrize("order", [("cpu", "cuda"), ("cuda", "cpu")])
def test_checkpoint_resumes_on_other_device(order, working_directory):
    train_role_labeler(device=order[0], epochs=2, checkpoint="state")
    parser = train_role_labeler(device=order[1], epochs=3, checkpoint="state", resume=True)
    assert parser.info()["training"]["epochs"] == 3


@needs_cuda
def test_transformer_vectors_on_cuda_are_deterministic(bert):
    transformer = train_role_labeler(device="cuda", bert=bert, epochs=1).scorer.network.transformer
    sentences = [transparse.Sentence.from_words(["unheardofwords"] * 200)]
    with torch.no_grad():
        first, *others = (transformer(sentences) for _ in range(10))
    assert all(map(first.equal, others))


@needs_cuda
def test_cuda_global_state_is_restored():
    initial_state = torch.cuda.get_rng_state(), torch.backends.cudnn.rnn.fp32_precision
    train_role_labeler(device="cuda", columns=["form"]).parse(create_sentence(5))
    assert torch.equal(torch.cuda.get_rng_state(), initial_state[0])
    assert torch.backends.cudnn.rnn.fp32_precision == initial_state[1]
