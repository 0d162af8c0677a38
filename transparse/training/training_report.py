"""`report_training`: a model's learning curves and dev scores as an HTML page."""

from transparse.core.errors import OptionError
from transparse.core.file_io import PathLike
from transparse.display.curve_charts import create_charts
from transparse.display.template_rendering import render_template
from transparse.formats.content_type import ContentType
from transparse.formats.output_guard import open_output
from transparse.inference.parser import Parser


def report_training(parser: Parser, path: PathLike, *, overwrite: bool = False) -> None:
    """Write each stage's learning curve, dev scores and options as a self-contained HTML page.

    A model records its curves over epochs. Other learners need `train(learning_curves=True)`.

    Args:
        parser: A trained or loaded parser.
        path: The output file, or `-` for standard output.
        overwrite: Replace `path` even if it is a corpus or a model.

    Raises:
        OptionError: `parser` is not a `Parser`.
        OutputError: `path` is not writable, or is protected and `overwrite` is false.
    """
    if not isinstance(parser, Parser):
        raise OptionError(f"parser must be a Parser, as `load` returns, not {parser!r:.60}")
    stages = [
        {
            "metadata": stage.metadata,
            "metric": stage.system.metric,
            "charts": create_charts(curve) if (curve := stage.metadata.learning_curve) else {},
        }
        for stage in filter(None, (parser.tokenizer, *parser.stages))
    ]
    page = render_template(
        "training.html", stages=stages, text_scores=parser.metadata.text_dev_scores
    )
    with open_output(path, ContentType.VISUALIZATION, overwrite=overwrite) as stream:
        stream.writelines(text.encode() for text in page)
