import numpy as np
import pytest

from tests.support import RO_TRAIN, read_corpus
from transparse.core.options import SvmOptions, TreeOptions
from transparse.core.sentence import INPUT_COLUMNS
from transparse.decoding import follow_oracle
from transparse.features.expression_parser import parse_expression
from transparse.features.extractor import FeatureExtractor, measure_split_width
from transparse.features.feature_model import read_features, resolve_columns
from transparse.features.kernels import NO_KEY, compute_keys
from transparse.systems.arc_eager import ArcEager
from transparse.training.linear.design_matrix import SolverJob
from transparse.training.linear.examples import Examples
from transparse.training.linear.svm import Svm


@pytest.mark.parametrize(("gamma", "r"), [(0.2, 0), (0.5, 0.7)])
def test_explicit_dot_product_equals_the_quadratic_kernel(gamma, r):
    sentences = read_corpus(RO_TRAIN)[:6]
    system, arcs = ArcEager.fit(sentences, TreeOptions(), INPUT_COLUMNS)
    features = read_features("romanian", ArcEager)
    features[parse_expression(r"Split(InputColumn(FEATS, Stack[0]), \|)", system.sequences)] = True
    features = resolve_columns(features, INPUT_COLUMNS, "conllu")
    split_width = measure_split_width(features, sentences, system.normalization)
    extractor = FeatureExtractor(system, features, split_width, pairs=True)
    values, templates = extractor.read_values(sentences), extractor.move_templates
    atoms = np.hstack(
        [
            extractor.extract_atoms(values, step.states, step.state_indices, step.state_indices)
            for step in follow_oracle(system, sentences, [*map(system.encode_gold, arcs)])
        ]
    )

    keys = compute_keys(atoms, templates.atom_indices, templates.seeds)[templates.degrees == 1]
    feature_sets = [set(example) - {NO_KEY} for example in keys.T]
    expected = [[(gamma * len(x & y) + r) ** 2 for y in feature_sets] for x in feature_sets]

    options = SvmOptions(gamma=gamma, coef0=r, min_count=1)
    scales = np.array(Svm(ArcEager, options).get_feature_scales(), np.float32)[templates.degrees]
    examples = Examples(atoms, np.zeros(len(feature_sets)), 2)
    matrix = SolverJob(examples, templates, scales, options, 1).columns.build_matrix(
        atoms, templates
    )
    np.testing.assert_allclose((matrix @ matrix.T).toarray(), expected, rtol=1e-4)
