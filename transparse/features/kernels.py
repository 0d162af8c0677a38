"""The kernels of feature extraction: from addresses to words, to atoms, to feature keys.

An atom is one value of a configuration, such as the tag of Stack[0], hashed to 64 bits. A
feature's key is the sum of its atoms and its seed, so a conjunction costs one addition.
Model files store keys, so any change to their computation needs a new format version.
"""

import numpy as np

from transparse.core.hashing import mix_bits
from transparse.core.jit import Ints, Keys, Values, helper, kernel
from transparse.features.address_steps import IN_TREE, NEIGHBOUR, ONCE_UNLESS_ROOT, TO_END_OR_NONE
from transparse.features.input_tree import follow_tree_link, hash_tree_branch, hash_tree_path
from transparse.features.values import ABSENT
from transparse.systems.state_layout import (
    HEAD,
    LDEP,
    LENGTH,
    LSIB,
    NONE,
    RDEP,
    ROOT,
    RSIB,
    Row,
    check_link_count,
)

# An atom's instruction is five integers: an opcode, an address, and three operands.
#   INPUT             whether it is the first part of a Split; the view
#   GUIDE             a second address, or NONE; the view
#   BETWEEN, ACROSS   a second address; the view; the row of `bins`
#   PATH, BRANCH      a second address; the view, or NONE; the first view of the tree
#   the others        a second address; the row of `bins`, or NONE; for OUTPUT, the field
INPUT, OUTPUT, ARC, DISTANCE, LEFT_COUNT, RIGHT_COUNT, COUNT, EXISTS, GUIDE = range(9)
SIDE, PATH, BRANCH, BETWEEN, ACROSS = range(9, 14)

_MAX_BETWEEN_DISTANCE = 30  # words; bounds the cost per arc in a long sentence

NULL, AT_ROOT = -2, -3  # values that no cell, label or count has
NO_KEY = np.uint64(0)


@helper
def step_address(c: Row, word: int, opcode: int, operand: int) -> int:
    if word == NONE or (word == ROOT and opcode in (NEIGHBOUR, ONCE_UNLESS_ROOT)):
        return NONE
    if opcode == NEIGHBOUR:
        return word + operand if 1 <= word + operand <= c[LENGTH] else NONE
    if opcode <= ONCE_UNLESS_ROOT:
        return c[operand, word]
    end, link_count = word, 0
    while c[operand, end] != NONE:
        end, link_count = c[operand, end], link_count + 1
        check_link_count(c, link_count)
    return NONE if end == word and opcode == TO_END_OR_NONE else end


@helper
def _count_dependents(c: Row, word: int, outermost: int, inward: int) -> int:
    count, dependent = 0, c[outermost, word]
    while dependent != NONE:
        count, dependent = count + 1, c[inward, dependent]
        check_link_count(c, count)
    return count


@helper
def _get_arc_direction(word: int, head: int, other: int, other_head: int) -> int:
    """Return 0 if `other` is the head of `word`, 1 for the reverse, or else NULL."""
    return 0 if head == other else 1 if other_head == word else NULL


@helper
def read_history_value(c: Row, opcode: int, word: int, other: int, field: int) -> int:
    if opcode == SIDE:  # precomputed, and passed as `word`
        return word
    if opcode == EXISTS:
        return int(word != NONE)
    if word == NONE or other == NONE:
        return NULL
    if opcode == OUTPUT:
        return AT_ROOT if word == ROOT else c[field, word]
    if opcode == ARC:
        return _get_arc_direction(word, c[HEAD, word], other, c[HEAD, other])
    if opcode == DISTANCE:
        return NULL if word == ROOT or other == ROOT else abs(word - other)
    left_count = _count_dependents(c, word, LDEP, RSIB) if opcode != RIGHT_COUNT else 0
    return left_count + (_count_dependents(c, word, RDEP, LSIB) if opcode != LEFT_COUNT else 0)


@helper
def _apply_step(states: Ints, state_indices: Ints, step: Ints, words: Ints, out: Ints) -> None:
    for i in range(len(state_indices)):
        out[i] = step_address(states[state_indices[i]], words[step[0], i], step[1], step[2])


@helper
def _apply_tree_step(values: Values, starts: Ints, step: Ints, words: Ints, out: Ints) -> None:
    for i in range(len(out)):
        out[i] = follow_tree_link(values, starts[i], words[step[0], i], step[2])


@helper
def _read_path_atom(
    values: Values, starts: Ints, instruction: Ints, words: Ints, salt: np.uint64, out: Keys
) -> None:
    for i in range(len(out)):
        word, other, value = words[instruction[1], i], words[instruction[2], i], NULL
        if word != NONE and other != NONE and instruction[0] == PATH:
            value = hash_tree_path(values, starts[i], word, other, instruction[4], instruction[3])
        elif word != NONE and other != NONE:
            value = hash_tree_branch(values, starts[i], word, other, instruction[4], instruction[3])
        out[i] = mix_bits(salt + np.uint64(value))


@helper
def _read_input_atom(
    values: Values, starts: Ints, instruction: Ints, words: Ints, salt: np.uint64, out: Keys
) -> None:
    address, is_first_part, view = instruction[1], instruction[2], instruction[3]
    # Only the first part of a Split yields NULL or AT_ROOT.
    null, at_root = (NULL, AT_ROOT) if is_first_part else (ABSENT, ABSENT)
    addressed_words, column = words[address], values[:, view]
    for i in range(len(out)):
        out[i] = column[np.uint32(starts[i] + max(addressed_words[i], 1) - 1)]
    for i in range(len(out)):  # separate from the gather, so that it is vectorized
        value = np.int64(out[i]) if addressed_words[i] > ROOT else null
        value = at_root if addressed_words[i] == ROOT else value
        out[i] = mix_bits(salt + np.uint64(value)) if value != ABSENT else NO_KEY


@helper
def _read_history_atom(
    states: Ints,
    state_indices: Ints,
    bins: Ints,
    instruction: Ints,
    words: Ints,
    salt: np.uint64,
    out: Keys,
) -> None:
    opcode, address, other, bin_row = instruction[0], instruction[1], instruction[2], instruction[3]
    for i in range(len(state_indices)):
        c = states[state_indices[i]]
        value = read_history_value(c, opcode, words[address, i], words[other, i], instruction[4])
        if bin_row != NONE and value >= 0:
            value = bins[bin_row, min(value, bins.shape[1] - 1)]
        out[i] = mix_bits(salt + np.uint64(value))


@helper
def _read_guide_atom(
    values: Values, starts: Ints, instruction: Ints, words: Ints, salt: np.uint64, out: Keys
) -> None:
    """Compute InputArc or, if there is no second address, InputArcDir."""
    heads = values[:, instruction[3]]
    for i in range(len(out)):
        word, value = words[instruction[1], i], NULL
        other = word if instruction[2] == NONE else words[instruction[2], i]
        head = heads[starts[i] + word - 1] - 1 if word > ROOT else NONE
        if instruction[2] == NONE and head != NONE:
            value = AT_ROOT if head == ROOT else int(head > word)
        elif word != NONE and other != NONE:
            other_head = heads[starts[i] + other - 1] - 1 if other > ROOT else NONE
            value = _get_arc_direction(word, head, other, other_head)
        out[i] = mix_bits(salt + np.uint64(value))


@helper
def _read_between_atom(
    values: Values,
    starts: Ints,
    bins: Ints,
    instruction: Ints,
    words: Ints,
    salt: np.uint64,
    out: Keys,
) -> None:
    """Summarize the values between two words.

    BETWEEN counts those that equal the first word's. ACROSS is a Bloom filter of them all.
    """
    column = values[:, instruction[3]]
    for i in range(len(out)):
        word, other, value = words[instruction[1], i], words[instruction[2], i], NULL
        if word > ROOT and other > ROOT:
            offset, direction = starts[i] + word - 1, 1 if other > word else -1
            count = bits = 0
            for distance in range(1, min(abs(other - word), _MAX_BETWEEN_DISTANCE)):
                between_value = column[np.uint32(offset + direction * distance)]
                count += between_value == column[offset]
                bits |= (1 << (between_value & 31)) | (1 << (32 + (between_value >> 5) % 31))
            value = (
                bins[instruction[4], min(count, bins.shape[1] - 1)]
                if instruction[0] == BETWEEN
                else bits
            )
        out[i] = mix_bits(salt + np.uint64(value))


@helper
def _fill_atoms(
    states: Ints,
    state_indices: Ints,
    words: Ints,
    steps: Ints,
    instructions: Ints,
    salts: Keys,
    bins: Ints,
    values: Values,
    starts: Ints,
    out: Keys,
) -> None:
    """The loops of `compute_atoms`. In a kernel, calls that can raise would count references."""
    for index, step in enumerate(steps):
        step_words = words[len(words) - len(steps) + index]
        if step[1] == IN_TREE:
            _apply_tree_step(values, starts, step, words, step_words)
        else:
            _apply_step(states, state_indices, step, words, step_words)
    for atom, instruction in enumerate(instructions):
        if instruction[0] == INPUT:
            _read_input_atom(values, starts, instruction, words, salts[atom], out[atom])
        elif instruction[0] >= BETWEEN:
            _read_between_atom(values, starts, bins, instruction, words, salts[atom], out[atom])
        elif instruction[0] >= PATH:
            _read_path_atom(values, starts, instruction, words, salts[atom], out[atom])
        elif instruction[0] == GUIDE:
            _read_guide_atom(values, starts, instruction, words, salts[atom], out[atom])
        else:
            _read_history_atom(
                states, state_indices, bins, instruction, words, salts[atom], out[atom]
            )


@kernel
def append_targets(
    states: Ints,
    state_indices: Ints,
    base_words: Ints,  # (addresses, states); the last row is the first focus word
    targets: Ints,  # (states,): the word that each choice points at; negative for a move
    directions: Ints,  # (states,): as `System.get_boundary_directions` returns them
    addresses: Ints,  # (addresses, 2): whether it is Boundary[k] and not Target[k], and k
) -> Ints:
    """Replace the last row of `base_words` by the words at `addresses`, and the value of SIDE."""
    focus_row = len(base_words) - 1
    words = np.empty((len(base_words) + len(addresses), len(targets)), np.int32)
    for i, target in enumerate(targets):
        for row in range(focus_row):
            words[row, i] = base_words[row, i]
        length = states[state_indices[i], LENGTH[0], LENGTH[1]]
        for row in range(len(addresses)):
            offset = addresses[row, 1]
            word = target + offset * (directions[i] if addresses[row, 0] else 1)
            is_word = target >= ROOT and (offset == 0 or ROOT < word <= length)
            words[focus_row + row, i] = word if is_word else NONE
        # The factor keeps the values of the directions apart.
        side = 2 + np.sign(target - base_words[focus_row, i]) + 8 * directions[i]
        words[-1, i] = side if target > ROOT else target
    return words


@kernel
def compute_atoms(
    states: Ints,
    state_indices: Ints,
    base_words: Ints,  # (addresses, states): the words that `System.address` returned
    steps: Ints,  # (steps, 3): source address, opcode, operand; each adds an address
    instructions: Ints,  # (atoms, 5)
    salts: Keys,  # (atoms,)
    bins: Ints,  # each row maps a number to its bin
    values: Values,  # (words, views)
    starts: Ints,  # (states,): the row of `values` at which the sentence starts
) -> Keys:
    """Return shape (atoms, states). Processing one atom at a time helps branch prediction."""
    words = np.concatenate((base_words, np.empty((len(steps), len(state_indices)), np.int32)))
    out = np.empty((len(instructions), len(state_indices)), np.uint64)
    _fill_atoms(states, state_indices, words, steps, instructions, salts, bins, values, starts, out)
    return out


@helper
def write_keys(atoms: Keys, atom_indices: Ints, seed: np.uint64, out: Keys) -> None:
    """Write one template's key for each state, or NO_KEY if one of its atoms is absent."""
    for i in range(len(out)):
        out[i] = seed
    for atom in atom_indices:
        if atom == NONE:
            break
        atom_keys = atoms[atom]
        for i in range(len(out)):
            is_present = (atom_keys[i] != NO_KEY) & (out[i] != NO_KEY)
            out[i] = out[i] + atom_keys[i] if is_present else NO_KEY


@kernel
def compute_keys(atoms: Keys, atom_indices: Ints, seeds: Keys) -> Keys:
    """Return the keys of shape (templates, states). `atom_indices` is padded with NONE."""
    out = np.empty((len(seeds), atoms.shape[1]), np.uint64)
    for template in range(len(seeds)):
        write_keys(atoms, atom_indices[template], seeds[template], out[template])
    return out
