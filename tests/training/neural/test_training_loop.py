import json
import signal
import subprocess
import sys

import pytest

import transparse
from tests.support import (
    EN_TEST,
    EN_TRAIN,
    SMALL_NETWORK,
    format_flags,
    read_corpus,
    train_role_labeler,
)
from transparse import Frame, ModelError, OptionError, OutputError, Role, Sentence, TrainingError
from transparse.training.neural.history import EpochRecord, TrainingHistory
from transparse.training.neural.loss import TeacherForcingLoss
from transparse.training.neural.optimizer import AveragingOptimizer

TRAIN_ARGUMENTS = [
    "train",
    "--system=srl-pointer",
    EN_TEST,
    "--device=cpu",
    *format_flags(SMALL_NETWORK),
]


def train_briefly(sentence_count=8, **options):
    """With so few sentences, each is a micro-batch: 8 make an epoch of 4 steps."""
    return train_role_labeler(read_corpus(EN_TRAIN)[:sentence_count], **options)


def read_log(path):
    return [json.loads(line) | {"seconds": 0} for line in path.read_text().splitlines()]


@pytest.fixture
def interrupt_at_step(monkeypatch):
    """A function that makes the optimizer raise `KeyboardInterrupt` once, after a given step."""
    original_step = AveragingOptimizer.step

    def schedule_interrupt(target_step):
        def step_and_interrupt(self, step, *arguments):
            original_step(self, step, *arguments)
            if step == target_step:
                monkeypatch.setattr(AveragingOptimizer, "step", original_step)
                raise KeyboardInterrupt

        monkeypatch.setattr(AveragingOptimizer, "step", step_and_interrupt)

    return schedule_interrupt


@pytest.mark.parametrize("variant", ["compact", "paper", "tuned"])
def test_resumed_run_gives_identical_model(variant, bert, interrupt_at_step, working_directory):
    options = {
        "compact": {},
        "paper": {"preset": "paper", "batch_sentences": 2, "plateau": 1},
        "tuned": {"bert": bert, "fine_tune": True},
    }[variant] | {"epochs": 4}
    train_briefly(log="uninterrupted.log", **options).save("uninterrupted")

    options |= {"checkpoint": "state", "log": "resumed.log"}
    interrupt_at_step(10)
    with pytest.raises(transparse.Interrupted) as interruption:
        train_briefly(**options)
    partial_metadata = interruption.value.parser.info()
    assert partial_metadata["training"]["epochs"] == 2
    assert partial_metadata["training"]["finished"] == 0
    train_briefly(resume=True, **options).save("resumed")
    assert (working_directory / "resumed").read_bytes() == (
        working_directory / "uninterrupted"
    ).read_bytes()
    assert read_log(working_directory / "resumed.log") == read_log(
        working_directory / "uninterrupted.log"
    )


def test_early_stopping_selects_best_epoch(working_directory):
    dev = read_corpus(EN_TEST)[:4]
    parser = train_briefly(
        24, dev=dev, epochs=60, patience=2, schedule="plateau", plateau=1, log="log"
    )
    epochs = read_log(working_directory / "log")
    scores = [epoch["dev"]["labeled_f1"] for epoch in epochs]
    assert scores.index(max(scores)) == len(scores) - 3
    assert transparse.evaluate(dev, parser.pipe(dev))["labeled_f1"] == max(scores)
    assert epochs[-1]["rate"] == pytest.approx(0.75 * epochs[-2]["rate"])


def test_plateau_and_early_stopping_counts():
    scores = [0, 0, 0, 5, 4, 5, 3, 2, 6, 1]
    history = TrainingHistory(
        "f1",
        [EpochRecord(epoch, 0, 0, 0, {"f1": score}, 0) for epoch, score in enumerate(scores, 1)],
    )
    assert list(history.count_epochs_without_improvement()) == [0, 0, 0, 0, 1, 2, 3, 4, 0, 1]
    assert (history.count_plateaus(2), history.best.epoch) == (2, 9)
    assert [history.should_stop_early(patience) for patience in (0, 1, 2)] == [False, True, False]


def test_time_limit_can_end_first_epoch(cli, working_directory):
    result = cli(*TRAIN_ARGUMENTS, "--max-minutes", "1e-9")
    assert "Epoch 1 of 10, in part" in result.stderr
    assert transparse.load("srl-pointer.model").info()["training"]["finished"] == 0


def test_time_limit_ends_run_whose_epochs_have_one_batch():
    statistics = train_briefly(2, max_minutes=1e-9).info()["training"]
    assert (statistics["epochs"], statistics["finished"]) == (1, 0)


def test_command_resumes_and_preserves_finished_model(cli, working_directory, interrupt_at_step):
    interrupt_at_step(40)
    result = cli(*TRAIN_ARGUMENTS, "--epochs", "3")
    assert (result.exit_code, "--resume" in result.stderr) == (130, True)
    assert cli(*TRAIN_ARGUMENTS, "--epochs", "3", "--resume").exit_code == 0
    names = {"srl-pointer.model", "srl-pointer.model.checkpoint", "srl-pointer.model.log.jsonl"}
    assert {path.name for path in working_directory.iterdir()} == names
    assert [epoch["epoch"] for epoch in read_log(working_directory / max(names))] == [1, 2, 3]

    model_bytes = (working_directory / min(names)).read_bytes()
    assert (
        "Epoch"
        not in cli(*TRAIN_ARGUMENTS, "--epochs", "3", "--resume", "--max-minutes=1e-9").stderr
    )
    assert (
        "No epoch was completed"
        in cli(*TRAIN_ARGUMENTS, "-o", min(names), "--max-minutes=1e-9").stderr
    )
    assert (working_directory / min(names)).read_bytes() == model_bytes
    assert transparse.load(f"{min(names)}.unfinished").info()["training"]["finished"] == 0


def test_sigint_saves_best_model(working_directory):
    command = [sys.executable, "-m", "transparse", *TRAIN_ARGUMENTS]
    command += ["--epochs=9999", "--patience=0", "-o", "m"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        next(line for line in child.stderr if line.startswith("Epoch 2"))
        child.send_signal(signal.SIGINT)
        assert "Traceback" not in child.stderr.read()
    assert child.returncode == 130
    best_score = max(
        epoch["dev"]["labeled_f1"] for epoch in read_log(working_directory / "m.log.jsonl")
    )
    assert transparse.load("m").info()["dev_scores"]["labeled_f1"] >= best_score


def test_checkpoint_is_protected_from_overwrite_and_mismatched_resume(
    working_directory, interrupt_at_step
):
    interrupt_at_step(6)
    with pytest.raises(transparse.Interrupted):
        train_briefly(checkpoint="state")
    checkpoint_bytes = (working_directory / "state").read_bytes()
    with pytest.raises(OutputError, match="--resume"):
        train_briefly(checkpoint="state")
    with pytest.raises(OptionError, match="differs in: dropout, seed"):
        train_briefly(checkpoint="state", resume=True, dropout=0.2, seed=2)
    with pytest.raises(OptionError, match="the training corpus"):
        train_briefly(9, checkpoint="state", resume=True)
    assert (working_directory / "state").read_bytes() == checkpoint_bytes
    train_briefly(4, checkpoint="state", overwrite=True, epochs=1)
    assert (working_directory / "state").read_bytes() != checkpoint_bytes

    (working_directory / "state").write_bytes(checkpoint_bytes[:-9])
    with pytest.raises(ModelError, match="truncated"):
        train_briefly(checkpoint="state", resume=True)
    with pytest.raises(OutputError, match="is a checkpoint"):
        train_briefly(log="state")
    with pytest.raises(OutputError, match="can't write"):
        train_briefly(checkpoint="nowhere/state")


def test_nan_loss_stops_run_and_preserves_checkpoint(working_directory, monkeypatch):
    train_briefly(epochs=1, checkpoint="state")
    checkpoint_bytes = (working_directory / "state").read_bytes()
    original_forward = TeacherForcingLoss.forward
    monkeypatch.setattr(
        TeacherForcingLoss, "forward", lambda *batch: original_forward(*batch) * float("nan")
    )
    with pytest.raises(TrainingError, match="diverged in epoch 2"):
        train_briefly(checkpoint="state", resume=True)
    assert (working_directory / "state").read_bytes() == checkpoint_bytes


def test_huge_finite_loss_counts_as_divergence():
    with pytest.raises(TrainingError, match="diverged"):
        train_role_labeler(learning_rate=1e3, weight_decay=0, epochs=1)


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}])
def test_very_long_sentence_is_trained_on(options, monkeypatch):
    long_sentence = Sentence.from_words(["a"] * 700, lemma=["a"] * 700)
    sentences = [
        *read_corpus(EN_TEST),
        long_sentence.with_frames([Frame(700, "a.01", [Role(1, "A0")])]),
    ]
    trained_sentences, original_forward = [], TeacherForcingLoss.forward
    monkeypatch.setattr(
        TeacherForcingLoss,
        "forward",
        lambda *batch: trained_sentences.extend(batch[1]) or original_forward(*batch),
    )
    parser = train_role_labeler(sentences, epochs=1, **options)
    assert sorted(map(id, trained_sentences)) == sorted(map(id, sentences))
    # Preset `paper` makes too few updates in an epoch to avoid parses of quadratic length.
    if not options:
        assert len(parser.parse(long_sentence)) == 700
