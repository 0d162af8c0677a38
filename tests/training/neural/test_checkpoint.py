import multiprocessing
import signal

import pytest
import torch

from transparse import ModelError, OutputError
from transparse.core.normalization import Normalization
from transparse.models.neural.transformer_properties import DEFAULT_PROPERTIES
from transparse.training.neural.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from transparse.training.neural.checkpoint_header import CheckpointHeader
from transparse.training.neural.history import EpochRecord


def create_checkpoint(size):
    tensors = {"network": {"weight": torch.ones(2, size)}, "moments": {"0.step": torch.tensor(3.0)}}
    epochs = [EpochRecord(1, 0.5, 0.1, 2, {"las": 75}, 9)]
    header = CheckpointHeader({"seed": 1}, {}, Normalization(), DEFAULT_PROPERTIES, epochs, False)
    return Checkpoint(header, tensors)


@pytest.mark.filterwarnings("ignore:This process")
@pytest.mark.parametrize("is_killed", [False, True])
def test_failed_or_killed_write_preserves_previous_checkpoint(working_directory, is_killed):
    resource = pytest.importorskip("resource")

    def exceed_file_size_limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        with pytest.raises(OutputError, match="state: can't write"):
            save_checkpoint("state", create_checkpoint(1000))

    save_checkpoint("state", create_checkpoint(3))
    child = multiprocessing.get_context("fork").Process(target=exceed_file_size_limit)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGXFSZ * is_killed
    assert (
        load_checkpoint("state", {"seed": 1}).tensors["network"]["weight"].tolist() == [[1] * 3] * 2
    )
    assert is_killed or [path.name for path in working_directory.iterdir()] == ["state"]


def test_checkpoint_has_default_file_mode_and_preserves_custom_mode(working_directory):
    (working_directory / "plain").touch()
    save_checkpoint("state", create_checkpoint(3))
    assert (working_directory / "state").stat().st_mode == (
        working_directory / "plain"
    ).stat().st_mode
    (working_directory / "state").chmod(0o640)
    expected = (working_directory / "state").stat().st_mode
    save_checkpoint("state", create_checkpoint(3))
    assert (working_directory / "state").stat().st_mode == expected


def test_tensors_of_every_type_and_shape_round_trip(working_directory):
    shared = torch.arange(6.0).view(2, 3)
    tensors = {"shared": shared, "tied": shared, "transposed": shared.T, "empty": torch.ones(0, 2)}
    for dtype in (torch.bool, torch.uint8, torch.float16, torch.int64, torch.float64):
        tensors[str(dtype)] = torch.tensor(1, dtype=dtype)
    save_checkpoint("state", Checkpoint(create_checkpoint(1).header, {"network": tensors}))
    torch.testing.assert_close(
        load_checkpoint("state", {}).tensors["network"], tensors, rtol=0, atol=0
    )


def test_corruption_of_any_byte_is_detected(working_directory):
    save_checkpoint("state", create_checkpoint(3))
    content = (working_directory / "state").read_bytes()
    for offset in range(len(content)):
        corrupted = content[:offset] + bytes([content[offset] ^ 1]) + content[offset + 1 :]
        (working_directory / "state").write_bytes(corrupted)
        with pytest.raises(ModelError, match=r"damaged|not a checkpoint"):
            load_checkpoint("state", {"seed": 1})
