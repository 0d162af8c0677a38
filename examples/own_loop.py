"""A custom training loop, here a perceptron in numpy, with arc-eager and its dynamic oracle.

python examples/own_loop.py train.conllu test.conllu
"""

import sys
from zlib import crc32

import numpy as np

import transparse

train, test = (list(transparse.read(path)) for path in sys.argv[1:])
system = transparse.fit_system(train, system="arc-eager")
ADDRESSES = [("Stack", 0), ("Input", 0), ("Input", 1), ("Stack", 1)]
MOVE_COUNT, TABLE_SIZE = len(system.moves), 2**16
# One column per move, followed by one per label.
weights = np.zeros((TABLE_SIZE, MOVE_COUNT + len(system.labels)), np.float32)


def extract_features(batch):
    """Return hashed feature IDs of shape (active sentences, features)."""
    rows = []
    for sentence_index, words in zip(batch.active, batch.words(ADDRESSES), strict=True):
        # An absent word is -1, which selects the last tag.
        tags = ("ROOT", *batch.sentences[sentence_index].column("upos"), "NONE")
        s0, b0, b1, s1 = (tags[word] for word in words)
        features = enumerate([(s0,), (b0,), (s0, b0), (s0, b0, b1), (s1, s0, b0)])
        rows.append([crc32(repr(feature).encode()) % TABLE_SIZE for feature in features])
    return np.array(rows)


def select_best(scores, allowed):
    """Return the index of each row's best allowed score, or -1 if none is allowed."""
    return np.where(allowed.any(1), np.where(allowed, scores, -np.inf).argmax(1), -1)


def update_weights(feature_ids, correct, predicted, offset):
    is_error = correct != predicted
    for columns, change in ((correct, 1), (predicted, -1)):
        np.add.at(weights, (feature_ids[is_error], offset + columns[is_error, None]), change)


def parse_batch(sentences, is_training):
    batch = transparse.Batch(system, sentences)
    while not batch.is_final:
        feature_ids = extract_features(batch)
        move_scores, label_scores = np.split(weights[feature_ids].sum(1), [MOVE_COUNT], 1)
        predicted = select_best(move_scores, batch.legal())
        if is_training:
            costs = batch.costs()
            correct = select_best(move_scores, costs == costs.min(1, keepdims=True))
            update_weights(feature_ids, correct, predicted, 0)
            labels = select_best(label_scores, batch.legal_labels(correct))
            update_weights(feature_ids, batch.gold_labels(correct), labels, MOVE_COUNT)
        # Applying the prediction, even a wrong one, is what needs a dynamic oracle.
        batch.apply(predicted, select_best(label_scores, batch.legal_labels(predicted)))
    return batch.results()


for _ in range(3):
    for start in range(0, len(train), 8):
        parse_batch(train[start : start + 8], is_training=True)
print("LAS", transparse.evaluate(test, parse_batch(test, is_training=False))["las"])
