"""A custom scorer in the beam search: relative frequencies of arcs, by tags and distance.

python examples/own_scorer.py train.conllu test.conllu
"""

import sys
from collections import Counter

import numpy as np

import transparse


def get_arc_key(tags, head, word):
    return tags[head], tags[word], int(np.clip(head - word, -4, 4)) * (head > 0)


class CountScorer:
    is_local, batch_words = False, 5000

    def __init__(self, system, corpus):
        self.system, self.candidate_counts, self.gold_counts = system, Counter(), Counter()
        for sentence in corpus:
            tags = ("ROOT", *sentence.column("upos"))
            for word in sentence:
                heads = range(len(tags))
                self.candidate_counts.update(get_arc_key(tags, head, word.id) for head in heads)
                key = get_arc_key(tags, word.head, word.id)
                self.gold_counts.update([key, (key, word.deprel)])

    def start(self, sentences):
        return CountSession(self, [("ROOT", *sentence.column("upos")) for sentence in sentences])


class CountSession:
    def __init__(self, scorer, tags):
        self.scorer, self.tags = scorer, tags

    def score_choices(self, states, state_indices, sentence_indices, legal):
        self.sentence_indices = sentence_indices
        scorer, scores = self.scorer, np.zeros(legal.shape)
        (words,) = scorer.system.locate(states, state_indices, [("Input", 0)])
        for row, head in zip(*legal.nonzero(), strict=True):
            key = get_arc_key(self.tags[sentence_indices[row]], head, words[row])
            frequency = (scorer.gold_counts[key] + 0.01) / (scorer.candidate_counts[key] + 1)
            scores[row, head] = np.log(frequency)
        return scores

    def score_labels(self, label_set, hypothesis_indices, choices, heads, dependents):
        tags = (self.tags[index] for index in self.sentence_indices[hypothesis_indices])
        keys = map(get_arc_key, tags, heads, dependents)
        labels, gold_counts = self.scorer.system.label_sets[label_set], self.scorer.gold_counts
        counts = 0.01 + np.array([[gold_counts[key, label] for label in labels] for key in keys])
        return np.log(counts / counts.sum(1, keepdims=True))

    def reorder(self, parents):
        self.sentence_indices = self.sentence_indices[parents]


train, test = (list(transparse.read(path)) for path in sys.argv[1:])
system = transparse.fit_system(train, system="tree-pointer")
parser = transparse.Parser(system, CountScorer(system, train))
print("LAS", transparse.evaluate(test, parser.pipe(test, beam=4))["las"])
