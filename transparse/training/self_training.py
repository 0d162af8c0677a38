"""Self-training: extending the corpus with a teacher model's most confident parses."""

from collections.abc import Collection, Sequence

import attrs

from transparse.core.normalization import Normalization
from transparse.core.progress import format_corpus_size
from transparse.core.sentence import TAG_COLUMNS, Sentence
from transparse.formats.text.rule_based import RuleBasedTokenizer
from transparse.inference.batch_scheduler import create_thread_pool
from transparse.inference.parser import Parser
from transparse.inference.pipeline import create_steps, run_steps
from transparse.inference.uncertainty import Ranked, rank_with_filled_columns
from transparse.training.config import TrainingConfig
from transparse.training.fitting import fit_auxiliary_parser, fit_systems
from transparse.training.pipeline_config import TEACHER_SUFFIX, PipelineConfig, SelfTrainingConfig
from transparse.training.preparation import Corpora
from transparse.training.unlabeled_text import UnlabeledText


def get_unlabeled_sentences(config: PipelineConfig, tokenizer: Parser | None) -> list[Sentence]:
    """Return the input of self-training. `tokenizer` is the one that this run has learned."""
    if not config.self_training:
        return []
    unlabeled, teacher = config.self_training.unlabeled, config.self_training.teacher
    if not isinstance(unlabeled, UnlabeledText):
        return unlabeled
    if learned := tokenizer or (teacher and teacher.learned_tokenizer):
        return unlabeled.tokenize(learned.create_tokenizer())
    last = config.stages[-1]
    normalization = last.normalization or Normalization()
    return unlabeled.tokenize(RuleBasedTokenizer(last.language, normalization))


def add_self_training_data(
    stages: Sequence[TrainingConfig],
    corpora: Sequence[Corpora],
    self_training: SelfTrainingConfig,
    sentences: list[Sentence],
    previous: Parser | None,
) -> list[Corpora]:
    """Add the teacher's most confident parses of `sentences` to the last stage's corpus.

    `stages` are trained together, and `previous` has the stages before them.
    """
    teacher, config, last = self_training.teacher, stages[-1], corpora[-1]
    treebanks = [part.train for part in corpora]
    if previous:
        steps = create_steps(previous.get_pipeline(is_complete=False))
        sentences = list(run_steps(steps, sentences, create_thread_pool(config.threads)))
    if not teacher:
        fit_systems(stages, treebanks, [sentences] * len(stages))  # fail before the teacher trains
        teacher_stages = [*stages[:-1], config.with_file_suffix(TEACHER_SUFFIX)]
        teacher = fit_auxiliary_parser(teacher_stages, corpora)
    ranking = rank_with_filled_columns(teacher, sentences, config.threads, config.filled_columns)

    # The teacher's output must have the columns that the final model reads.
    parses = [ranked.sentence for ranked in ranking]
    fit_systems(stages, treebanks, [parses] * len(stages), teacher.filled_columns)

    word_count = self_training.word_fraction * sum(map(len, sentences))
    selected = _select_most_confident(ranking, word_count)
    config.progress.log_message(
        f"Adding the most confident parses: {format_corpus_size(selected)}."
    )
    # The model must read and predict only the treebank's columns, even if the teacher had others.
    unused_columns = [
        name for name in TAG_COLUMNS if all(sentence.is_blank(name) for sentence in treebanks[-1])
    ]
    start = 1 + max(max(part.train_by_index) for part in corpora)
    added = dict(enumerate((_drop_columns(parse, unused_columns) for parse in selected), start))
    train = last.train_by_index | added
    return [*corpora[:-1], attrs.evolve(last, train_by_index=train, self_trained_count=len(added))]


def _select_most_confident(ranking: list[Ranked], word_count: float) -> list[Sentence]:
    """Return about `word_count` words of sentences from the end of `ranking`, in input order."""
    selected = []
    for ranked in reversed(ranking):
        if word_count <= 0:
            break
        selected.append(ranked)
        word_count -= len(ranked.sentence)
    return [ranked.sentence for ranked in sorted(selected, key=lambda ranked: ranked.place)]


def _drop_columns(sentence: Sentence, names: Collection[str]) -> Sentence:
    columns = {name: cells for name, cells in sentence.columns.items() if name not in names}
    return attrs.evolve(sentence, columns=columns)
