import pytest

import transparse
from tests.support import RO_TRAIN, read_corpus
from transparse.training.config import TrainingConfig
from transparse.training.fitting import create_task
from transparse.training.linear.perceptron import PerceptronTrainer


class ViolationOnlyTrainer(PerceptronTrainer):
    def apply_margin_updates(self, oracle):
        """These alone would fit the data, and so hide an error in the violation updates."""


@pytest.mark.parametrize("system", ["arc-eager", "arc-standard", "swap"])
@pytest.mark.parametrize("beam", [1, 4])
def test_violation_updates_fit_training_data(system, beam):
    sentences = read_corpus(RO_TRAIN)[:24]
    config = TrainingConfig.from_options(system, "perceptron", beam=beam, min_weight=0)
    task, learner = create_task(config, sentences, []), config.learner
    trainer = ViolationOnlyTrainer(task, learner.options, learner.create_extractor(task), None)
    for _ in range(12):
        for batch in trainer.create_epoch_batches():
            trainer.train_on_batch(batch)
    parser = transparse.Parser(task.system, trainer.build_averaged_scorer())
    assert transparse.evaluate(sentences, parser.pipe(sentences, beam=beam))["las"] > 97


def test_model_without_weights_is_rejected():
    options = {"learner": "perceptron", "min_weight": 1e4, "epochs": 2}
    with pytest.raises(transparse.TrainingError, match="--min-weight"):
        transparse.train(read_corpus(RO_TRAIN)[:9], system="swap", **options)
