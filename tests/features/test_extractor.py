"""The compiled extractor, compared with a direct implementation of the feature language."""

import re
from bisect import bisect_right
from collections import defaultdict
from hashlib import blake2b
from zlib import crc32

import numpy as np

from tests.support import RO_TRAIN, read_corpus
from transparse.core.normalization import FORMAT_1, Normalization
from transparse.core.options import TreeOptions
from transparse.core.sentence import INPUT_COLUMNS, TREE_COLUMNS, Sentence
from transparse.decoding import follow_oracle
from transparse.features.address_steps import STEPS, TREE_DEP
from transparse.features.expression_parser import parse_expression
from transparse.features.extractor import FeatureExtractor, measure_split_width
from transparse.features.feature_model import read_features, resolve_columns
from transparse.features.kernels import compute_keys
from transparse.systems.arc_eager import ArcEager
from transparse.systems.state_layout import HEAD, LABEL

EXTRA_FEATURES = [
    *(
        f"InputColumn(FORM, {step}({base}{', case|nmod|aux:pass' * (step == TREE_DEP)}))"
        for step in STEPS
        for base in ("Stack[0]", "Input[0]")
    ),
    "Prefix(InputColumn(FORM, Input[1]), 2)",
    "Suffix(InputColumn(LEMMA, Stack[0]), 3)",
    "Split(InputColumn(FEATS, Stack[1]), \\|)",
    "Exists(rdep(Stack[1]))",
    "OutputArc(DEPREL, Stack[1], Stack[0])",
    "NumOf(Stack[0], deps, 0|1|3)",
    "Distance(Input[1], Stack[1], 0|2|4)",
    "InputColumn(DEPREL, treehead(Input[0]))",
    "TreePath(InputColumn(DEPREL, Stack[0]), Input[0])",
    "TreePath(InputColumn(UPOS, Input[2]), Stack[1])",
    "TreeBranch(InputColumn(DEPREL, Stack[0]), Input[0])",
    "TreeBranch(InputColumn(UPOS, Input[1]), Stack[1])",
    "TreeShape(Stack[1], Input[1])",
]


class ReferenceExtractor:
    def __init__(self, sentence, c):
        self.sentence, self.c = sentence, c
        self.heads = {
            word: c[HEAD, word] for word in range(1, len(sentence) + 1) if c[HEAD, word] >= 0
        }

    def get_dependents(self, word, side):
        dependents = [dependent for dependent, head in self.heads.items() if head == word]
        return [
            dependent
            for dependent in dependents
            if side == "d" or (dependent < word) == (side == "l")
        ]

    def apply_tree_step(self, name, word):
        input_heads = dict(enumerate(self.sentence.heads(), 1))
        if name == "treehead" or not word:
            return input_heads.get(word)
        dependents = [dependent for dependent, head in input_heads.items() if head == word]
        outermost = (min if name == "treeldep" else max)([word, *dependents])
        return None if outermost == word else outermost

    def find_tree_path(self, first, second):
        """Return the words below the lowest common ancestor, on the side of each word."""
        chains = [[first], [second]]
        for chain in chains:
            while chain[-1]:
                chain.append(self.apply_tree_step("treehead", chain[-1]))
        common = set(chains[0]) & set(chains[1])
        return [[word for word in chain if word not in common] for chain in chains]

    def compute_path_value(self, expression):
        first, second = expression.arguments
        has_column = expression.name != "TreeShape"
        words = list(map(self.locate_word, [first.arguments[1] if has_column else first, second]))
        if None in words:
            return None
        sides = self.find_tree_path(*words)
        cells = self.sentence.column(first.arguments[0].lower() if has_column else "absent")
        if expression.name == "TreeBranch":
            return cells[sides[0][-1] - 1] if sides[0] else None, min(len(sides[1]), 2)
        if sum(map(len, sides)) > 4:
            return "long"
        return tuple(tuple(cells[word - 1] for word in side) for side in sides)

    def apply_step(self, name, word):
        if name.startswith("tree"):
            return self.apply_tree_step(name, word)
        if name == "head":
            return self.heads.get(word)
        if name in ("ldep", "rdep", "rdep2"):
            dependents = [] if (name, word) == ("rdep2", 0) else self.get_dependents(word, name[0])
            return (min if name == "ldep" else max)(dependents, default=None)
        if name in ("lsib", "rsib"):
            head = self.heads.get(word)
            siblings = (
                [] if head is None else self.get_dependents(head, "l" if word < head else "r")
            )
            if name == "lsib":
                return max((sibling for sibling in siblings if sibling < word), default=None)
            return min((sibling for sibling in siblings if sibling > word), default=None)
        if name in ("pred", "succ"):
            other = word + (1 if name == "succ" else -1)
            return other if word and 1 <= other <= len(self.sentence) else None
        step_name, end = (
            {"anc": "head", "ldesc": "ldep", "rdesc": "rdep"}[name.removeprefix("p")],
            word,
        )
        while (next_word := self.apply_step(step_name, end)) is not None:
            end = next_word
        return None if name[0] == "p" and end == word else end

    def find_labeled_dependent(self, head, labels):
        matches = [
            word.id
            for word in self.sentence
            if head and word.head == head and {word.deprel, word.deprel.split(":")[0]} & labels
        ]
        return min(matches, key=lambda word: abs(word - head), default=None)

    def locate_word(self, expression):
        if expression.name == TREE_DEP:
            address, labels = expression.arguments
            return self.find_labeled_dependent(self.locate_word(address), set(labels.split("|")))
        if expression.name in STEPS:
            inner = self.locate_word(expression.arguments[0])
            return None if inner is None else self.apply_step(expression.name, inner)
        word = ArcEager.address(
            self.c, ArcEager.sequences.index(expression.name), expression.arguments[0]
        )
        return None if word < 0 else word

    def compute_value(self, expression):
        name, arguments = expression
        if name.startswith("Merge"):
            return tuple(map(self.compute_value, arguments))
        if name.startswith("Tree"):
            return self.compute_path_value(expression)
        if name in ("Prefix", "Suffix", "Split"):
            text, parameter = self.compute_value(arguments[0]), arguments[1]
            if name == "Split":
                return set(re.split(parameter, text)) if text else {text}
            return text and (text[:parameter] if name == "Prefix" else text[-parameter:])
        words = list(map(self.locate_word, expression.subexpressions))
        if name == "Exists":
            return words[0] is not None
        if None in words or (name == "Distance" and 0 in words):
            return None
        if name == "InputColumn":
            column = arguments[0].lower()
            return words[0] and Normalization().get_lookup_form(
                column, self.sentence.column(column)[words[0] - 1]
            )
        if name == "OutputColumn":
            return self.c[LABEL, words[0]] if words[0] else "root"
        if name == "OutputArc":
            arcs = {"left": words, "right": words[::-1]}
            return next(
                (direction for direction, (a, b) in arcs.items() if self.heads.get(a) == b), None
            )
        bins = list(map(int, arguments[-1].split("|")))
        if name == "Distance":
            return bisect_right(bins, abs(words[0] - words[1]))
        return bisect_right(bins, len(self.get_dependents(words[0], arguments[1][0])))


def test_keys_correspond_to_reference_values():
    sentences = read_corpus(RO_TRAIN)[-30:]
    system, arcs = ArcEager.fit(sentences, TreeOptions(), INPUT_COLUMNS)
    features = read_features("rich", ArcEager)
    features |= {
        parse_expression(batch_values, system.sequences): True for batch_values in EXTRA_FEATURES
    }
    features = resolve_columns(
        features, ["form", "lemma", "upos", "feats", *TREE_COLUMNS], "conllu"
    )
    extractor = FeatureExtractor(
        system,
        features,
        measure_split_width(features, sentences, system.normalization),
        pairs=False,
    )
    atom_indices, seeds, _ = extractor.move_templates
    batch_values = extractor.read_values(sentences)

    # A key and a value correspond if they occur in the same configurations.
    states_by_key, states_by_value, state_count = defaultdict(list), defaultdict(list), 0
    for step in follow_oracle(system, sentences, list(map(system.encode_gold, arcs))):
        keys = compute_keys(
            extractor.extract_atoms(
                batch_values, step.states, step.state_indices, step.state_indices
            ),
            atom_indices,
            seeds,
        )
        for state_index, state_keys in zip(step.state_indices, keys[1:].T, strict=True):
            reference, state_count = (
                ReferenceExtractor(sentences[state_index], step.states[state_index]),
                state_count + 1,
            )
            for key in state_keys[np.nonzero(state_keys)]:
                states_by_key[key].append(state_count)
            for feature in features:
                value = reference.compute_value(feature)
                for part in value if feature.name == "Split" else [value]:
                    states_by_value[feature, part].append(state_count)
    assert len(states_by_key) > 6000
    assert sorted(states_by_key.values()) == sorted(states_by_value.values())


def test_label_only_feature_scores_no_moves():
    system = ArcEager(TreeOptions(), (("root",), ("a",), ("a",)), False)
    texts = "Exists(Stack[0])", "LabelOnly(Merge(Exists(Stack[1]), Exists(Input[1])))"
    features = {parse_expression(text, system.sequences): True for text in texts}
    extractor = FeatureExtractor(system, features, 1, pairs=False)
    assert extractor.move_templates.atom_indices.tolist() == [[-1], [0]]  # the bias comes first
    assert extractor.label_templates.atom_indices.tolist() == [[-1, -1], [0, -1], [1, 2]]


def test_keys_match_format_1_definition():
    def hash_text(text):
        return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())

    def apply_splitmix(x):
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            x = (x % 2**64 ^ x % 2**64 >> shift) * factor
        return x

    form, label = "InputColumn(FORM, Input[0])", "OutputColumn(DEPREL, Stack[0])"
    feature = f"Merge({form}, {label})"
    atom_sum = apply_splitmix(hash_text(form) + crc32(b"si")) + apply_splitmix(hash_text(label) - 2)

    system = ArcEager(TreeOptions(), (("root",), ("a",), ("a",)), False, normalization=FORMAT_1)
    extractor = FeatureExtractor(
        system, {parse_expression(feature, system.sequences): True}, 1, pairs=False
    )
    sentences, indices = [Sentence.from_words(["Şi"])], np.zeros(1, np.int32)
    actual_atoms = extractor.extract_atoms(
        extractor.read_values(sentences), system.create_initial_states(sentences), indices, indices
    )
    keys = compute_keys(actual_atoms, *extractor.move_templates[:2])[:, 0].tolist()
    assert keys == [hash_text("bias"), (hash_text(f"feature {feature}") + atom_sum) % 2**64]
