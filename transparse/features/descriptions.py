"""Readable descriptions of the values that features have in one configuration."""

import numpy as np

from transparse.core.jit import Ints
from transparse.core.sentence import Sentence
from transparse.features import kernels
from transparse.features.address_steps import IN_TREE
from transparse.features.expression_parser import Expression
from transparse.features.extractor import FeatureExtractor
from transparse.features.input_tree import follow_tree_link
from transparse.features.values import get_source_column
from transparse.systems.state_layout import NONE, ROOT


def describe_atoms(
    extractor: FeatureExtractor, sentence: Sentence, states: Ints, choice: int
) -> list[str]:
    """Describe each atom in the configuration `states[0]`, as in `UPOS(Stack[0]) = NOUN`."""
    c, state_indices, choices = states[0], np.zeros(1, np.int32), np.array([choice], np.int32)
    words = extractor.locate_words(states, state_indices, choices)[:, 0].tolist()
    values = extractor.read_values([sentence]).values
    for source, opcode, operand in extractor.steps.tolist():
        words.append(
            follow_tree_link(values, 0, words[source], operand)
            if opcode == IN_TREE
            else kernels.step_address(c, words[source], opcode, operand)
        )
    descriptions = []
    for atom, instruction in zip(extractor.atom_indices, extractor.instructions, strict=True):
        opcode, first_address, second_address, view_index, field = instruction
        word = words[first_address]
        value: str | int | None = None
        if opcode in (kernels.INPUT, kernels.OUTPUT) and word in (NONE, ROOT):
            value = "none" if word == NONE else "ROOT"
        elif opcode == kernels.INPUT:
            view = extractor.value_reader.views[view_index]
            cell = sentence.column(get_source_column(view.column))[word - 1]
            (value,) = view.apply(extractor.system.get_lookup_values(view.column, [cell]))
        elif opcode == kernels.OUTPUT:
            label = c[field, word]
            value = "none" if label == NONE else extractor.system.labels[label].replace("\t", " ")
        elif opcode < kernels.GUIDE:
            number = kernels.read_history_value(c, opcode, word, words[second_address], field)
            value = "none" if number == kernels.NULL else int(number)
        description = _abbreviate_expression(atom.expression)
        description += "" if value is None else f" = {value}"
        descriptions.append("" if opcode == kernels.SIDE else description)
    return descriptions


def _abbreviate_expression(expression: Expression | str | int) -> str:
    """Format `expression` with columns as functions, and without bins and patterns."""
    if not isinstance(expression, Expression) or not expression.subexpressions:
        return str(expression)
    name, arguments = expression
    if name in ("InputColumn", "OutputColumn"):
        return f"{arguments[0]}({arguments[1]})"
    abbreviations = (
        _abbreviate_expression(argument)
        for argument in arguments
        if isinstance(argument, Expression) or "|" not in str(argument)
    )
    return f"{name}({', '.join(abbreviations)})"
