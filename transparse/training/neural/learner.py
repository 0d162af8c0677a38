"""The `pointer` learner: a network, trained on the oracle's derivations."""

from pathlib import Path
from typing import TYPE_CHECKING

from transparse.core.errors import OptionError
from transparse.core.normalization import Normalization
from transparse.core.options import PointerOptions
from transparse.core.progress import Progress
from transparse.core.sentence import Sentence
from transparse.formats.word_vectors import read_vectors
from transparse.models.neural import static_embeddings
from transparse.models.neural.devices import (
    limit_threads,
    resolve_device,
    use_seed,
    wrap_memory_errors,
)
from transparse.models.neural.network import Network, require_transformers
from transparse.models.neural.static_embeddings import StaticEmbeddings
from transparse.models.neural.transformer_paths import record_directory
from transparse.models.neural.vocabulary import Vocabulary
from transparse.systems.base import System
from transparse.training.learner import JointTask, Learned, Learner, Task
from transparse.training.neural import checkpoint
from transparse.training.neural.checkpoint_header import read_resumed_header
from transparse.training.neural.torchrun_environment import get_process_ranks
from transparse.training.neural.training_loop import TrainingLoop

if TYPE_CHECKING:
    from transparse.models.neural.transformer import Transformer


class PointerLearner(Learner):
    needs_dev = trains_jointly = True

    def __init__(self, system: type[System], options: PointerOptions) -> None:
        ranks = get_process_ranks()
        self.options, self.device = options, resolve_device(options.device)
        if ranks.world_size > 1 and self.device.type == "cuda":
            if options.device not in ("auto", "cuda"):
                raise OptionError("under torchrun each process takes its own GPU: --device cuda")
            self.device = resolve_device(f"cuda:{ranks.local_rank}")
        if options.fine_tune and not options.bert:
            raise OptionError("--fine-tune needs a transformer; name one with --bert")
        if options.bert:
            require_transformers()
        if ranks.is_main_process:
            checkpoint.check_files(options)
        self.resumed_header = read_resumed_header(options)
        self._prepared_transformer: Transformer | None = None

    def prepare(self, progress: Progress) -> None:
        self._prepared_transformer = self._load_transformer(progress)

    def get_resumed_normalization(self) -> Normalization | None:
        return self.resumed_header.normalization if self.resumed_header else None

    def columns(
        self, system: System, corpus: list[Sentence], allowed: tuple[str, ...], were_named: bool
    ) -> tuple[str, ...]:
        header = self.resumed_header
        preferred_columns = header.setting["columns"] if header else system.network_columns
        default_columns = tuple(column for column in allowed if column in preferred_columns)
        columns = allowed if were_named or not default_columns else default_columns
        if self.options.bert and "form" not in columns:
            raise OptionError("a transformer reads the column form")
        if self.options.vectors and not {*columns} & {*static_embeddings.COLUMNS}:
            raise OptionError("vectors need the column form or lemma")
        return columns

    def fit(self, task: Task) -> Learned:
        return self.fit_jointly(JointTask.from_task(task))[0]

    def fit_jointly(self, joint_task: JointTask) -> list[Learned]:
        task, systems = joint_task.tasks[-1], [task.system for task in joint_task.tasks]
        normalization = task.system.normalization
        vocabulary = Vocabulary.fit(joint_task.sentences, joint_task.columns, normalization)
        vectors = self._load_vectors(task)
        # Fine-tuning changes the transformer, so a second call loads it again.
        transformer = self._prepared_transformer or self._load_transformer(task.progress)
        self._prepared_transformer = None
        if transformer:
            transformer.normalization = normalization
        with use_seed(self.device, task.seed):
            network = Network(systems, vocabulary, self.options, vectors, transformer)
        # A model file stores base names only, so that it discloses no path.
        recorded_options = {"vectors": Path(self.options.vectors).name}
        recorded_options["bert"] = transformer.source.strip_directory().name if transformer else ""
        with limit_threads(1), wrap_memory_errors():
            return TrainingLoop(
                joint_task,
                self.options,
                network.move_to_device(self.device).train(),
                recorded_options,
            ).train()

    def _load_vectors(self, task: Task) -> StaticEmbeddings | None:
        if not self.options.vectors:
            return None
        task.progress.log_message(f"Reading {self.options.vectors}.")
        file_vectors = read_vectors(self.options.vectors, self.options.max_vectors or None)
        if file_vectors.skipped_count:
            task.progress.log_message(
                f"Skipped {file_vectors.skipped_count:,} vectors whose word is whitespace "
                "or truncated UTF-8."
            )
        vectors = StaticEmbeddings.from_vectors(file_vectors, task.system.normalization)
        has_vector = [
            vectors.get_row_index(form) > 0
            for sentence in task.sentences
            for form in sentence.column("form")
        ]
        task.progress.log_message(
            f"{len(vectors.words):,} vectors, {vectors.width} wide, "
            f"cover {sum(has_vector) / len(has_vector):.1%} of the training words."
        )
        return vectors

    def _load_transformer(self, progress: Progress) -> "Transformer | None":
        options, header = self.options, self.resumed_header
        if not options.bert:
            return None
        progress.log_message(f"Loading {options.bert}.")
        from transparse.models.neural import transformer_loading
        from transparse.models.neural.transformer import Transformer
        from transparse.models.neural.transformer_checks import load_checked_transformer

        if header and header.setting["bert"]:
            saved_source = transformer_loading.TransformerSource(
                options.bert, header.setting["bert"]
            )
            # A hub model loads at the saved commit. The run signature checks a directory's digest.
            is_local = saved_source.is_directory or Path(options.bert).expanduser().is_dir()
            loaded = transformer_loading.load_transformer(
                options.bert, None if is_local else saved_source, check_weights=False
            )
            transformer = Transformer(*loaded, options, header.transformer_properties)
        else:
            transformer = load_checked_transformer(options)
        if transformer.source.is_directory and not options.fine_tune:
            record_directory(transformer.source.revision, transformer.source.name)
        return transformer
