"""Fits one classifier with LIBLINEAR. This runs in a child process."""

import ctypes
import sys
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_matrix

from transparse.core.jit import Ints
from transparse.core.options import LiblinearOptions
from transparse.models.linear.weight_table import SparseWeights
from transparse.training.linear.design_matrix import SolverJob, iterate_row_blocks

_CRAMMER_SINGER = 4  # one-vs-rest is five points of LAS worse, and slower


def solve_with_liblinear(job: SolverJob) -> SparseWeights:
    from liblinear import liblinearutil

    if not job.has_multiple_classes():
        return job.create_constant_weights()
    options, class_count = cast(LiblinearOptions, job.options), job.examples.class_count
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(job.seed + 1)
    flags = f"-q -s {_CRAMMER_SINGER} -c {options.cost} -e {options.tolerance}"
    model = liblinearutil.train(_build_problem(job), flags)
    keys, observed_classes, blocks = job.columns.keys, model.get_labels(), []
    solution = np.ctypeslib.as_array(model.w, (len(keys), len(observed_classes)))
    min_weight = options.min_weight * float(job.scales.max())
    for block in iterate_row_blocks(len(keys), class_count):
        weights = np.zeros((len(keys[block]), class_count), np.float32)
        weights[:, observed_classes] = solution[block]
        if job.examples.are_pairs:
            weights = weights[:, :1] - weights[:, 1:]
        # Parsing only sums weights, so multiply them by the feature values now.
        weights *= job.columns.values[block, None]
        blocks.append(SparseWeights.from_dense(keys[block], weights, min_weight))
    return SparseWeights.concatenate(blocks)


def _build_problem(job: SolverJob) -> Any:
    """Fill LIBLINEAR's `struct problem` in blocks. Its constructor needs a full second copy."""
    from liblinear.liblinear import feature_node, problem

    # A single pair is added in both orders. Pages that are never written take no memory.
    max_entry_count = (1 + job.examples.are_pairs) * int(job.columns.counts.sum())
    nodes = np.empty(max_entry_count + len(job.examples.targets), feature_node)
    node_count, blocks = 0, []
    for matrix, targets in _iterate_example_blocks(job):
        matrix.sort_indices()
        block_nodes = nodes[node_count : node_count + matrix.nnz + len(targets)]
        block_nodes["index"] = np.insert(matrix.indices + 1, matrix.indptr[1:], -1)  # ends a row
        block_nodes["value"] = np.insert(matrix.data, matrix.indptr[1:], 0)
        row_starts = matrix.indptr[:-1] + np.arange(len(targets))
        row_addresses = block_nodes.ctypes.data + nodes.itemsize * row_starts
        blocks.append((targets.astype(np.float64), row_addresses))
        node_count += len(block_nodes)
    targets, row_addresses = map(np.concatenate, zip(*blocks, strict=True))
    struct = problem([], [])
    struct.l, struct.n, struct.x_space = len(targets), len(job.columns.keys), nodes
    struct.y = targets.ctypes.data_as(type(struct.y))
    struct.x = row_addresses.ctypes.data_as(type(struct.x))
    struct.referenced_arrays = targets, row_addresses  # keeps the two pointers valid
    return struct


def _iterate_example_blocks(job: SolverJob) -> Iterator[tuple[csr_matrix, Ints]]:
    """Yield blocks of the design matrix, with their targets."""
    atoms, targets, _, are_pairs = job.examples
    pair_count = len(targets) // 2

    def build_matrix(indices: Any) -> csr_matrix:
        return job.columns.build_matrix(atoms[:, indices], job.templates)

    rows = np.arange(max(pair_count, 2) if are_pairs else len(targets))
    for block in iterate_row_blocks(len(rows), len(job.templates.seeds)):
        if are_pairs:
            # LIBLINEAR cannot rank, so it classifies the sign of a pair's difference. Every second
            # pair is reversed, to give it two classes.
            pairs, is_reversed = rows[block] % pair_count, (rows[block] % 2).astype(np.int32)
            first = build_matrix(pairs + pair_count * is_reversed)
            yield first - build_matrix(pairs + pair_count * (1 - is_reversed)), is_reversed
        else:
            yield build_matrix(block), targets[block]
