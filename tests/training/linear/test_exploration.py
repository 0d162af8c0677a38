import re

import numpy as np
import pytest

import transparse
from tests.support import DATA, RO_TEST, RO_TRAIN, needs_data, read_corpus
from transparse import Configuration
from transparse.training.linear.examples import ExampleCollector
from transparse.training.linear.exploration import add_exploration_examples


def test_examples_are_the_dynamic_oracles_corrections(in_process_solver):
    """Compare with stepping through the greedy derivations, one configuration at a time."""
    sentences = read_corpus(RO_TRAIN)
    parser = transparse.train(sentences[:5], system="arc-eager")  # so few that it makes mistakes
    system, scorer = parser.system, parser.scorer
    collector, expected_moves, mistake_count = ExampleCollector(system, scorer.extractor), [], 0
    for sentence in sentences[5:20]:
        gold = system.encode_gold(system.get_gold_arcs(sentence))
        add_exploration_examples(system, scorer, [sentence], [gold], collector)
        c = Configuration(system, sentence)
        while not c.is_final:
            actions = list(c.scores(scorer))  # best first
            moves = dict.fromkeys(action.move for action in actions)
            costs = {move: c.cost(move) for move in moves}
            if len(set(costs.values())) > 1:
                expected_moves.append(min(costs, key=costs.get))
                mistake_count += expected_moves[-1] != actions[0].move
            c.apply(actions[0])
    move_examples = collector.build_examples(0)[0][0]
    assert np.array(system.moves)[move_examples.targets].tolist() == expected_moves
    assert mistake_count > 0


def test_explore_flag_adds_training_examples(cli, in_process_solver):
    def count_examples(round_count):
        options = "--system", "arc-eager", "--explore", round_count, "-o", f"{round_count}.model"
        log = cli("train", RO_TRAIN, *options).stderr
        return int(re.findall(r"([\d,]+) decisions", log)[-1].replace(",", ""))

    assert count_examples(1) > 1.05 * count_examples(0)
    gold = read_corpus(RO_TEST)
    static_las, explored_las = (
        transparse.evaluate(gold, transparse.load(path).pipe(gold))["las"]
        for path in ("0.model", "1.model")
    )
    assert explored_las != static_las
    assert explored_las > 90


@needs_data
def test_exploration_improves_dev_las(in_process_solver):
    train, dev = (
        read_corpus(DATA / f"trees/ro_rrt/{split}.conllu.gz") for split in ("train", "dev")
    )
    parsers = (transparse.train(train[::16], system="arc-eager", explore=count) for count in (0, 1))
    static, explored = (transparse.evaluate(dev, parser.pipe(dev)) for parser in parsers)
    assert explored["las"] > static["las"]


def test_exploration_requires_a_dynamic_oracle():
    with pytest.raises(transparse.OptionError, match="dynamic oracle"):
        transparse.train([], system="swap", explore=1)
