"""A fuzzer for model files: it corrupts one, and checks how loading and parsing handle it.

To run it on more seeds than the tests do:

    NUMBA_BOUNDSCHECK=1 python -m tests.model_fuzzing FIRST_SEED END_SEED
"""

import json
import math
import sys
import tempfile
import traceback
import zipfile
from pathlib import Path
from random import Random

import numpy as np
import safetensors.numpy

import transparse
from tests.models_v1 import TRAINING_OPTIONS, get_model_path, read_test_sentences
from tests.support import is_tree

_JSON_VALUES = [
    *(None, True, 0, -1, 1, 2, 2**15, 2**31, 10**30, 10**400, 0.5, 1e-320, math.nan, math.inf),
    *("", "_", "x", "a\tb", "a\nb", "\ud800", "#", "|", "=1", "form", "head", "pred", "upos"),
    *([], {}, [[]], [""], [0], {"x": "y"}, {"x": {}}, "votes", "swap", "tagger", "pointer"),
]
_DTYPES = [np.bool_, np.int8, np.uint16, np.int64, np.uint64, np.float16, np.float64, np.complex64]


def write_altered_model(source_path, output_path, mutate):
    """Copy a model file, and return `output_path`.

    `mutate(document, component, weights)` edits in place the content of `model.json`, the parser's
    component in it, and the parser's weights.
    """
    with zipfile.ZipFile(source_path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(contents["model.json"])
    weights = safetensors.numpy.load(contents["parser.safetensors"])
    mutate(document, document["components"][-1], weights)
    contents["model.json"] = json.dumps(document)
    contents["parser.safetensors"] = safetensors.numpy.save(weights)
    with zipfile.ZipFile(output_path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return output_path


def corrupt_bytes(source_path, output_path, random):
    """Half of the offsets are in the zip's headers and directory, which have no checksum."""
    content = bytearray(source_path.read_bytes())
    for _ in range(random.randint(1, 3)):
        offset = random.choice([random.randrange(-200, 60), random.randrange(len(content))])
        content[offset] = random.choice([0, 255, random.randrange(256)])
    size = random.choice([None, None, None, random.randrange(len(content))])
    output_path.write_bytes(content[:size])


def corrupt_json(source_path, output_path, random):
    def choose_key(node):
        return random.choice(list(node) if isinstance(node, dict) else range(len(node)))

    def mutate(document, _, weights):
        component = random.choice(document["components"])
        vocabularies = component["vocabularies"].values()
        node = random.choice([document, component, component, component["options"], *vocabularies])
        key = choose_key(node)
        while isinstance(node[key], dict | list) and node[key] and random.random() < 0.8:
            node, key = node[key], choose_key(node[key])
        value = random.choice([*_JSON_VALUES, *[node[choose_key(node)]] * 10])
        match random.randrange(6), node:
            case 0, _:
                del node[key]
            case 1, list():
                node.insert(key, value)
            case 1, dict():
                node[str(value)] = node.pop(key)
            case _:
                node[key] = value

    write_altered_model(source_path, output_path, mutate)


def corrupt_array(source_path, output_path, random):
    def mutate(document, component, weights):
        name = random.choice(sorted(weights))
        array = weights[name].copy()
        match random.randrange(6):
            case 0:
                array = array.astype(random.choice(_DTYPES))
            case 1:
                array = random.choice([array[1:], array[:0], array[None], array.T, array[::-1]])
            case 2:
                array = weights[random.choice(sorted(weights))]
            case 3:
                value = np.array(random.choice([0, 1, 6e4, 3e38, math.nan, -math.inf]))
                array.flat[:: random.choice([1, 7, 1000])] = value.astype(array.dtype)
            case _:
                raw_bytes = array.reshape(-1).view(np.uint8)
                for offset in random.sample(range(len(raw_bytes)), min(len(raw_bytes), 3)):
                    raw_bytes[offset] = random.randrange(256)
        weights[name] = array.copy()

    with np.errstate(all="ignore"):
        write_altered_model(source_path, output_path, mutate)


CORRUPTIONS = [corrupt_bytes, corrupt_json, corrupt_array]


def get_outcome(name, corrupt, seed, directory):
    """Assert that a corrupted model either raises `TransparseError` or gives well-formed output.

    Return "refused" or "parsed" accordingly.
    """
    random, sentences = Random(seed), read_test_sentences(name)[:3]
    model_path, output_path = directory / "altered.model", directory / "parsed"
    corrupt(get_model_path(name), model_path, random)
    try:
        parser = transparse.load(model_path)
        parse_options = {"beam": random.choice([None, 3]), "confidence": random.random() < 0.5}
        transparse.write(parser.pipe(sentences, threads=1, **parse_options), output_path)
    except transparse.TransparseError:
        return "refused"
    for sentence, parsed in zip(sentences, transparse.read(output_path), strict=True):
        assert parsed.column("form") == sentence.column("form")
        assert is_tree(parsed.heads())
        assert all(frame.roleset for frame in parsed.frames)
    return "parsed"


def get_tokenizer_outcome(source_path, text, corrupt, seed, directory):
    """As `get_outcome`, for a model that is only a tokenizer. Its output must rebuild `text`."""
    model_path, output_path = directory / "altered.model", directory / "parsed"
    corrupt(source_path, model_path, Random(seed))
    try:
        sentences = transparse.load(model_path).parse_text(text)
        transparse.write(sentences, output_path, overwrite=True)
    except transparse.TransparseError:
        return "refused"
    assert transparse.detokenize(transparse.read(output_path)) == text
    return "parsed"


def fuzz_models(first_seed, end_seed):
    """Print a line for each seed that raises an unexpected exception."""
    with tempfile.TemporaryDirectory() as directory:
        for seed in range(first_seed, end_seed):
            random = Random(-seed)
            name, corrupt = (
                random.choice(list(TRAINING_OPTIONS)),
                random.choices(CORRUPTIONS, [1, 6, 2])[0],
            )
            try:
                get_outcome(name, corrupt, seed, Path(directory))
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                location = f"{frame.filename}:{frame.lineno}"
                print(f"{name} {corrupt.__name__} {seed} {location} {error!a:.150}")


if __name__ == "__main__":
    fuzz_models(*map(int, sys.argv[1:]))
