"""Transition-based parsing of dependency trees, dependency graphs and semantic roles."""

# These import numba or jinja2, which reading, scoring and `--help` do not need (PEP 810).
__lazy_modules__ = [
    "transparse.decoding.batch_decoder",
    "transparse.decoding.stepping",
    "transparse.display.drawing",
    "transparse.display.report",
    "transparse.evaluation.error_analysis",
    "transparse.inference.bulk.file_parsing",
    "transparse.inference.bulk.file_ranking",
    "transparse.inference.chain",
    "transparse.inference.derivation",
    "transparse.inference.explanation",
    "transparse.inference.model_card",
    "transparse.inference.parser",
    "transparse.inference.registry",
    "transparse.inference.uncertainty",
    "transparse.systems.actions",
    "transparse.training.calibration",
    "transparse.training.feature_selection.selection",
    "transparse.training.file_training",
    "transparse.training.fitting",
    "transparse.training.precompilation",
    "transparse.training.trainer",
    "transparse.training.training_report",
]

from transparse.core.annotation import Frame, Role, Word
from transparse.core.errors import (
    ActionError,
    ClusterError,
    DeviceError,
    InputError,
    ModelError,
    OptionError,
    OutputError,
    PluginError,
    TrainingError,
    TransparseError,
)
from transparse.core.graph_columns import GraphArc
from transparse.core.multiword_tokens import Token
from transparse.core.sentence import Sentence
from transparse.decoding.batch_decoder import Analysis
from transparse.decoding.stepping import Batch, Configuration
from transparse.display.drawing import Drawing, draw
from transparse.display.report import report
from transparse.evaluation import evaluate
from transparse.evaluation.error_analysis import analyze, compare
from transparse.formats import convert, detokenize, read, rename, tokenize, write
from transparse.formats.file_conversion import ConvertedFile, convert_file, merge
from transparse.formats.frame_files import FrameLexicon, read_frames
from transparse.formats.role_table import tabulate_roles
from transparse.formats.treebanks import Treebank, fetch
from transparse.formats.writer import write_k_best
from transparse.inference.bulk.file_parsing import ParsedFiles, parse_files
from transparse.inference.bulk.file_ranking import rank_file
from transparse.inference.chain import Chain
from transparse.inference.derivation import Derivation, derive, fit_system, score_derivations
from transparse.inference.explanation import Explanation, explain, explain_oracle
from transparse.inference.model_card import create_model_card
from transparse.inference.parser import Parser, load, read_model_info
from transparse.inference.registry import available, register_learner, register_system
from transparse.inference.uncertainty import Ranked, rank
from transparse.systems.actions import Action, Arc
from transparse.training.calibration import calibrate
from transparse.training.data_splits import split, split_to_files
from transparse.training.feature_selection.selection import Selection, select_features
from transparse.training.file_training import train_to_file
from transparse.training.fitting import Interrupted
from transparse.training.precompilation import compile_kernels
from transparse.training.trainer import train
from transparse.training.training_report import report_training

__all__ = [
    "Action",
    "ActionError",
    "Analysis",
    "Arc",
    "Batch",
    "Chain",
    "ClusterError",
    "Configuration",
    "ConvertedFile",
    "Derivation",
    "DeviceError",
    "Drawing",
    "Explanation",
    "Frame",
    "FrameLexicon",
    "GraphArc",
    "InputError",
    "Interrupted",
    "ModelError",
    "OptionError",
    "OutputError",
    "ParsedFiles",
    "Parser",
    "PluginError",
    "Ranked",
    "Role",
    "Selection",
    "Sentence",
    "Token",
    "TrainingError",
    "TransparseError",
    "Treebank",
    "Word",
    "analyze",
    "available",
    "calibrate",
    "compare",
    "compile_kernels",
    "convert",
    "convert_file",
    "create_model_card",
    "derive",
    "detokenize",
    "draw",
    "evaluate",
    "explain",
    "explain_oracle",
    "fetch",
    "fit_system",
    "load",
    "merge",
    "parse_files",
    "rank",
    "rank_file",
    "read",
    "read_frames",
    "read_model_info",
    "register_learner",
    "register_system",
    "rename",
    "report",
    "report_training",
    "score_derivations",
    "select_features",
    "split",
    "split_to_files",
    "tabulate_roles",
    "tokenize",
    "train",
    "train_to_file",
    "write",
    "write_k_best",
]

# Assigned here because `core` may not import `display`.
Sentence.html_renderer = staticmethod(lambda sentence: draw(sentence)._repr_html_())
