"""Attribution of the margin between two actions to the features of a linear model."""

from collections.abc import Iterator

import numpy as np

from transparse.core.jit import Ints, Keys
from transparse.core.sentence import Sentence
from transparse.features.descriptions import describe_atoms
from transparse.features.extractor import FeatureExtractor, Templates
from transparse.models.linear.cascade import Cascade, select_templates
from transparse.models.linear.weight_table import WeightTable
from transparse.systems.batch_rules import compile_batch_rules

EncodedAction = tuple[int, int]  # (choice, label)


def compute_feature_contributions(
    extractor: FeatureExtractor,
    cascade: Cascade,
    sentence: Sentence,
    states: Ints,
    action: EncodedAction,
    runner_up: EncodedAction,
) -> list[tuple[str, float]]:
    """Return each feature's contribution to the margin of `action` over `runner_up` in `states[0]`.

    The pairs of description and contribution are sorted by decreasing magnitude. If both actions
    have the same choice, their labels are compared. The list is empty for a classifier whose
    scores are not sums of weights, such as one-vs-one votes.
    """
    system, zeros = extractor.system, np.zeros(2, np.int32)
    choices, labels = np.array([*zip(action, runner_up, strict=True)], np.int32)
    compares_labels = action[0] == runner_up[0]
    label_set = system.arc(states[0], action[0])[2]
    values = extractor.read_values([sentence])
    atoms = extractor.extract_atoms(values, states, zeros, zeros, choices)
    index = cascade.find_deciding_classifier(
        1 + label_set if compares_labels else 0,
        np.ascontiguousarray(atoms[:, :1]),
        compile_batch_rules(type(system)).legal(states, zeros[:1]),
    )
    table = cascade.classifier_set.classifiers[index]
    templates = cascade.classifier_set.templates[index]
    if type(table) is not WeightTable:
        return []
    if compares_labels:
        classes = system.get_label_indices(label_set, labels).tolist()
    else:  # the best class of each move
        scores = table.compute_scores(atoms, templates)
        offsets = np.cumsum([0, *cascade.move_class_counts])
        classes = [
            offsets[move] + move_scores[offsets[move] : offsets[move + 1]].argmax()
            for move, move_scores in zip(choices * (not system.points), scores, strict=True)
        ]
    descriptions = [
        describe_atoms(extractor, sentence, states, choice) for choice in choices.tolist()
    ]
    atom_names = [
        name if name == other_name else f"{name} (not {other_name.rpartition(' = ')[2]})"
        for name, other_name in zip(*descriptions, strict=True)
    ]
    contributions = _iterate_contributions(table, atoms, templates, classes, atom_names)
    return sorted(contributions, key=lambda pair: -abs(pair[1]))


def _iterate_contributions(
    table: WeightTable, atoms: Keys, templates: Templates, classes: list[int], atom_names: list[str]
) -> Iterator[tuple[str, float]]:
    for index, atom_indices in enumerate(templates.atom_indices):
        scores = table.compute_scores(atoms, select_templates(templates, [index]))
        if contribution := float(scores[0, classes[0]] - scores[1, classes[1]]):
            names = (atom_names[atom] for atom in atom_indices if atom >= 0 and atom_names[atom])
            yield " & ".join(dict.fromkeys(names)) or "bias", contribution
