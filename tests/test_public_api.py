"""The names, signatures, commands and flags that a released manual or example shows.

Programs depend on them, so an entry changes only together with an upgrade step in the changelog.
Entries are strings so that an automatic rename of the package cannot rename them too.
New optional parameters, attributes and flags do not fail these tests.
"""

import inspect
import json
import logging
import re
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest

import transparse
from tests.support import EN_TEST, RO_TEST

ROOT = Path(__file__).parent.parent
MODEL_PATH = ROOT / "tests/models_v1/liblinear.model"

# Parameters before `/` are always passed by position, so only their number is fixed.
SIGNATURES = {
    "transparse": """
        read(path, *, format=None, encoding="utf-8", language=None)
        write(sentences, path, *, format=None)
        write_k_best(lists, /, path)
        tokenize(text, language=None, format="text")
        detokenize(sentences)
        fetch(name, *, verbose=False)
        convert(sentence, to, *, gold=False)
        rename(sentences, names)
        split(sentences, shares=(80, 10, 10), *, seed=1)
        train(sentences, *, system, learner=None, dev=None, columns=None, seed=1, **options)
        train(sentences, *, system, threads=None, verbose=False, language=None, with_tagger=False)
        train(sentences, *, system, tagger_learner=None, tagger_folds=None)
        train(sentences, *, system, self_train=None, teacher=None, self_train_share=None)
        calibrate(parser, dev, *, threads=None, verbose=False)
        load(path, *, device=None, bert=None)
        parse_files(model, inputs, output, *, then=(), cluster=None, threads=None, k_best=None)
        parse_files(model, inputs, output, *, to=None, format=None, encoding="utf-8")
        parse_files(model, inputs, output, *, language=None, device=None, bert=None)
        rank(parser, sentences, *, threads=None)
        evaluate(gold, predicted, *, only=None, punctuation=True)
        analyze(gold, predicted, *, only=None, punctuation=True)
        compare(gold, first, second, *, only=None, punctuation=True)
        report(gold, predicted, path, *, only=None, punctuation=True, worst=10)
        draw(sentences, *, gold=None, numbers=None, ids=(), only=None, errors_only=False)
        explain(parser, sentences, *, numbers=None, beam=None)
        explain_oracle(derivations, /, *, numbers=None)
        select_features(sentences, *, dev=None, folds=3, journal=None, cluster=None, **options)
        select_features(sentences, *, system="arc-eager", learner="svm", candidates="candidates")
        select_features(sentences, *, direction="both", rounds=1, min_gain=0.05)
        derive(sentences, *, system, **options)
        fit_system(sentences, /, *, system, **options)
        available()
        register_system(name, system, /)
        register_learner(name, learner, /)
        train_to_file(sentences, path=None, *, system, overwrite=False, verbose=False, **options)
        split_to_files(sentences, directory, shares, *, seed=1, overwrite=False)
        rank_file(model, input, output, *, top=None, exceptions=None, bert=None, overwrite=False)
        convert_file(input, output, *, to=None, names=None, gold=True, overwrite=False)
        score_derivations(derivations)
        read_model_info(path)
        create_model_card(path, *, repository=None)
        select_features(sentences, *, output=None)
        write(sentences, path, *, overwrite=False)
        write_k_best(lists, /, path, *, overwrite=False)
        parse_files(model, inputs, output, *, overwrite=False)
        report(gold, predicted, path, *, overwrite=False)

        Parser(system, scorer)
        Parser.parse(self, sentence)
        Parser.pipe(self, sentences, *, threads=None)
        Parser.parse_text(self, text, *, format="text", language=None, threads=None)
        Parser.pipe_text(self, texts, *, format="text", exceptions=None, threads=None)
        Parser.create_tokenizer(self, language=None, exceptions=None)
        Parser.k_best(self, sentence, k)
        Parser.pipe_k_best(self, sentences, k, *, threads=None)
        Parser.save(self, path, *, overwrite=False)
        Parser.info(self)
        Chain(*parsers)
        Chain.load(paths)
        Chain.parse(self, sentence)
        Chain.pipe(self, sentences, *, threads=None)
        Chain.parse_text(self, text, *, format="text", language=None, threads=None)
        Analysis(sentence, score)
        Ranked(place, sentence, doubt)
        Selection.save(self, path, *, overwrite=False)
        Drawing.text(self, *, color=False)
        Drawing.svg(self)
        Drawing.html(self)
        Drawing.save(self, path, *, to=None, overwrite=False)
        Drawing._repr_html_(self)
        Explanation.html(self)
        Explanation.save(self, path, *, overwrite=False)

        Sentence.from_words(forms, /, **columns)
        Sentence.column(self, name, /)
        Sentence.heads(self)
        Sentence.with_tree(self, heads, deprels, /)
        Sentence.with_arcs(self, arcs, /)
        Sentence.with_frames(self, frames, /)
        Sentence.to_dict(self)
        Sentence._repr_html_(self)
        Word(id, form, lemma, upos, xpos, feats, head, deprel, misc)
        Frame(predicate, roleset, roles=())
        Role(argument, label)

        Action(move, target=None, label=None)
        Arc(head, dependent, label)
        Configuration(system, sentence, /)
        Configuration.legal_actions(self)
        Configuration.oracle(self)
        Configuration.cost(self, action)
        Configuration.scores(self, scorer, /)
        Configuration.apply(self, action)
        Configuration.copy(self)
        Configuration.result(self)
        Batch(system, sentences, /)
        Batch.legal(self)
        Batch.legal_labels(self, choices)
        Batch.words(self, addresses=None)
        Batch.arcs(self, choices)
        Batch.oracle(self)
        Batch.costs(self)
        Batch.gold_labels(self, choices)
        Batch.apply(self, choices, labels)
        Batch.copy(self)
        Batch.results(self)
    """,
    "transparse.formats": """
        Conversion(to, *, gold=False, keep_roles=False)
        Conversion.write(self, sentences, path, /, *, overwrite=False)
        Conversion.summary(self)
    """,
    "transparse.nn": """
        Encoder(input_size, /, **options)
        Encoder.forward(self, vectors, lengths, /)
        PointerHead(system, input_size, /, **options)
        PointerHead.forward(self, vectors, sentences, /)
        PointerHead.parse(self, vectors, sentences, /, *, beam=1)
    """,
    "transparse.testing": """
        check_system(system, sentences=None, /, *, many_roots=False)
        RandomScorer(system)
    """,
    "transparse.plugin": """
        helper(function, /)
        option(default, help)
        attach(c, head, dependent, label, /)
        has_head(c, word, /)
        peek(c, k, /)
        push(c, word, /)
        pop(c, /)
        tree_arc(head, dependent, /)
        gold_head(gold, word, /)
        gold_label(gold, word, /)
        System.is_final(c, /)
        System.why_not(c, choice, /)
        System.arc(c, choice, /)
        System.apply(c, choice, label, /)
        System.oracle(c, gold, /)
        System.address(c, sequence, k, /)
        System.cost(c, choice, gold, /)
        System.own_address(sequence, k, /)
        System.prepare(self, rows, sentences, /)
        System.locate(self, rows, slots, addresses)
        Scorer.start(self, sentences, /)
        Session.score_choices(self, rows, slots, owners, legal, /)
        Session.score_labels(self, label_set, items, choices, heads, dependents, /)
        Session.reorder(self, parents, /)
        StoredScorer.store(self)
        StoredScorer.restore(system, options, description, weights, /)
        Learner.fit(self, task, /)
        Learner.columns(self, system, corpus, allowed, were_named, /)
        Learned(scorer)
    """,
}

PLUGIN_EXPORTS = """
    DEPTH GOLD_DEPENDENT GOLD_HEAD GOLD_LABEL HEAD LABEL LENGTH NONE NO_ARC OWN_FIELDS OWN_REGISTERS
    REGISTERS ROLES ROOT SENSES STACK Floats Gold Ints Learned Learner Mask NoOptions RoleSystem Row
    Scorer Session StoredScorer System Task TreeOptions TreeSystem Weights attach gold_head
    gold_label has_head helper option peek pop push tree_arc
"""

ERRORS = """
    InputError OutputError ModelError OptionError ActionError PluginError ClusterError DeviceError
    TrainingError
"""

# Properties, class attributes and declared fields.
CLASS_ATTRIBUTES = {
    "transparse:Sentence": "metadata frames bare_frames text tokens multiword_tokens",
    "transparse:Word": "id form lemma upos xpos feats head deprel misc confidence "
    "start_char end_char",
    "transparse:Token": "form misc words start_char end_char spaces_before spaces_after",
    "transparse:Frame": "predicate roleset sense roles confidence",
    "transparse:Role": "argument label phrase span confidence start_char end_char",
    "transparse:Action": "move target label",
    "transparse:Arc": "head dependent label",
    "transparse:Analysis": "sentence score",
    "transparse:Ranked": "place sentence doubt",
    "transparse:Treebank": "licence train dev test",
    "transparse:Selection": "start_score score",
    "transparse:Derivation": "sentence actions rebuilt is_exact",
    "transparse:ParsedFiles": "written skipped sentences words",
    "transparse.plugin:System": """
        Options moves points fields compiled sequences focus feature_models has_costs keeps_arcs_by
        labels label_sets
    """,
    "transparse.plugin:TreeSystem": "many_roots",
    "transparse.plugin:TreeOptions": "marking",
    "transparse.plugin:Scorer": "is_local batch_words",
    "transparse.plugin:Learner": "Options Scorer needs_dev",
    "transparse.plugin:Task": "system sentences dev columns seed threads progress score_on_dev",
}

SYSTEM_OPTIONS = "marking lazy given_predicates"
SVM_OPTIONS = """
    features back_off prune min_count max_weights min_weight joint_labels rivals explore cost
    tolerance gamma coef0 solver
"""
PERCEPTRON_OPTIONS = "beam epochs batch_words margin"
POINTER_OPTIONS = """
    preset word_size tag_size indicator_size char_size char_filters char_window vectors max_vectors
    bert bert_layer bert_mix fine_tune bert_rate encoder_size encoder_layers focus_words step_size
    decoder_size warm_start arc_size label_size shortcuts dropout variational word_dropout epochs
    patience batch_words batch_sentences learning_rate beta1 beta2 epsilon weight_decay clip
    schedule plateau decay averaging beam precision device max_minutes checkpoint resume log cache
"""


def format_flags(*option_lists):
    return " ".join(f"--{name}".replace("_", "-") for name in " ".join(option_lists).split())


INPUT_FLAGS = "--format --encoding"
COMMAND_FLAGS = {
    "train": f"""
        {INPUT_FLAGS} --system --learner --dev -o --config --columns --language --with-tagger
        --tagger-learner --tagger-folds --self-train --self-train-format --self-train-share
        --teacher --seed --threads --no-lazy --no-shortcuts
        {format_flags(SYSTEM_OPTIONS, SVM_OPTIONS, PERCEPTRON_OPTIONS, POINTER_OPTIONS)}
    """,
    "parse": f"""
        {INPUT_FLAGS} -o --then --threads --cluster --beam --given-predicates --keep-arcs
        --confidence --k-best --device --bert --to --language
    """,
    "evaluate": f"{INPUT_FLAGS} --only --details --against --no-punctuation --report --json",
    "show": f"{INPUT_FLAGS} -o --to -n --id --only --gold --errors-only",
    "oracle": f"{INPUT_FLAGS} --system --html -n {format_flags(SYSTEM_OPTIONS)}",
    "explain": f"{INPUT_FLAGS} -o -n --beam --language",
    "rank": f"{INPUT_FLAGS} -o --top --threads --language",
    "calibrate": f"{INPUT_FLAGS} -o --threads",
    "list": "--json",
    "info": "--json",
    "convert": f"{INPUT_FLAGS} -o --to --map --predicted --language",
    "split": f"{INPUT_FLAGS} -o --parts --seed",
    "fetch": "",
    "select-features": f"""
        {INPUT_FLAGS} -o --system --learner --dev --folds --candidates --direction --rounds
        --min-gain --journal --columns --seed --threads --cluster {format_flags(SVM_OPTIONS)}
    """,
}

CORPUS_FORMATS = "conllu conllu-plus conllx malt-tab dga conll08 conll09 up up-multilingual"
FLAG_CHOICES = {
    "parse --format": f"{CORPUS_FORMATS} text lines tokens",
    "parse --to": f"{CORPUS_FORMATS} jsonl",
    "convert --to": f"{CORPUS_FORMATS} jsonl",
    "show --to": "text svg html",
    "show --only": "trees roles",
    "evaluate --only": "trees roles tags",
    "select-features --direction": "both forward backward",
    "train --marking": "baseline head path head+path",
    "train --solver": "liblinear libsvm",
    "train --preset": "compact fast paper",
    "train --schedule": "linear plateau",
    "train --precision": "auto float32 bfloat16",
}

COMPONENT_NAMES = {
    "systems": "arc-eager arc-standard swap tree-pointer srl-pointer tagger",
    "learners": "liblinear svm perceptron pointer",
    "feature_models": "default romanian rich heads roles tags heads-single",
}


def find_signature_differences(actual, expected):
    """Return the ways in which a call that fits `expected` would fail or differ with `actual`."""
    differences = []
    actual_parameters = list(actual.parameters.values())
    matched_names = set()
    for index, parameter in enumerate(expected.parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            candidates = [other for other in actual_parameters if other.kind == parameter.kind]
        else:
            # POSITIONAL_OR_KEYWORD accepts every call that the two stricter kinds accept.
            kinds = parameter.kind, parameter.POSITIONAL_OR_KEYWORD
            candidates = [
                other
                for other_index, other in enumerate(actual_parameters)
                if other.kind in kinds
                and (parameter.kind == parameter.KEYWORD_ONLY or other_index == index)
                and (parameter.kind == parameter.POSITIONAL_ONLY or other.name == parameter.name)
            ]
        if not candidates:
            differences.append(f"{parameter.name} is missing, moved or of another kind")
            continue
        matched_names.add(candidates[0].name)
        if parameter.default is not parameter.empty and candidates[0].default != parameter.default:
            differences.append(f"the default of {parameter.name} is {candidates[0].default!r}")
    return differences + [
        f"{other.name} is new and required"
        for other in actual_parameters
        if other.name not in matched_names
        and other.default is other.empty
        and other.kind not in (other.VAR_POSITIONAL, other.VAR_KEYWORD)
    ]


def parse_signature(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


@pytest.mark.parametrize(
    ("actual_parameters", "is_compatible"),
    [
        ("x, b=1, *, c=2", True),
        ("a, b=1, new=0, *, c=2, newer=None, **options", True),
        ("a, renamed=1, *, c=2", False),
        ("a, new=0, b=1, *, c=2", False),
        ("a, *, b=1, c=2", False),
        ("a, b=1, /, *, c=2", False),
        ("a, b=1, *, c=3", False),
        ("a, b, *, c=2", False),
        ("a, b=1, **options", False),
        ("a, b=1, *, c=2, new", False),
    ],
)
def test_signature_comparison_accepts_only_compatible_changes(actual_parameters, is_compatible):
    expected = parse_signature("a, /, b=1, *, c=2")
    differences = find_signature_differences(parse_signature(actual_parameters), expected)
    assert (not differences) == is_compatible


@pytest.mark.parametrize("module_name", SIGNATURES)
def test_signatures_are_compatible(module_name):
    differences = []
    for line in filter(None, map(str.strip, SIGNATURES[module_name].splitlines())):
        name, parameters = line.removesuffix(")").split("(", 1)
        actual = inspect.signature(resolve_name(f"{module_name}:{name}"))
        messages = find_signature_differences(actual, parse_signature(parameters))
        differences += [f"{name}: {message}" for message in messages]
    assert differences == []


def test_top_level_names_are_exported():
    names = re.findall(r"^ +(\w+)", SIGNATURES["transparse"], re.MULTILINE)
    names += re.findall(r"transparse:(\w+)", " ".join(CLASS_ATTRIBUTES))
    expected = {*names, *ERRORS.split(), "TransparseError", "Interrupted"}
    assert expected - set(transparse.__all__) == set()


def test_plugin_names_are_exported():
    module = resolve_name("transparse.plugin")
    exported = {name for name in module.__all__ if hasattr(module, name)}
    assert set(PLUGIN_EXPORTS.split()) - exported == set()


@pytest.mark.parametrize("class_path", CLASS_ATTRIBUTES)
def test_class_attributes_exist(class_path):
    public_class = resolve_name(class_path)
    actual = set(dir(public_class)).union(*map(inspect.get_annotations, public_class.__mro__))
    assert set(CLASS_ATTRIBUTES[class_path].split()) - actual == set()


def test_base_classes_are_unchanged():
    bases = {f"transparse:{name}": "transparse:TransparseError" for name in ERRORS.split()} | {
        "transparse:Interrupted": "builtins:KeyboardInterrupt",
        "transparse:Analysis": "builtins:tuple",
        "transparse:Ranked": "builtins:tuple",
        "transparse.formats:ConversionWarning": "builtins:Warning",
        "transparse.testing:CheckFailed": "builtins:AssertionError",
        "transparse.plugin:TreeSystem": "transparse.plugin:System",
        "transparse.plugin:RoleSystem": "transparse.plugin:System",
        "transparse.nn:Encoder": "torch.nn:Module",
        "transparse.nn:PointerHead": "torch.nn:Module",
    }
    for class_path, base_path in bases.items():
        assert issubclass(resolve_name(class_path), resolve_name(base_path)), class_path


@pytest.fixture(scope="module")
def parser():
    return transparse.load(MODEL_PATH)


@pytest.fixture(scope="module")
def sentence():
    return next(transparse.read(RO_TEST))


def test_instance_attributes_exist(parser, sentence):
    class MinimalLearner(resolve_name("transparse.plugin:Learner")):
        fit = None

    instances = [
        (parser, "system scorer"),
        (
            transparse.Configuration(parser.system, sentence),
            "stack buffer sequences arcs history is_final",
        ),
        (transparse.Batch(parser.system, [sentence]), "active sentences is_final"),
        (transparse.Interrupted(parser), "parser"),
        (resolve_name("transparse.formats:Conversion")("conllu"), "lost"),
        (resolve_name("transparse.nn:Encoder")(4, encoder_size=4), "output_size"),
        (MinimalLearner(type(parser.system), None), "options"),
    ]
    for instance, names in instances:
        assert [name for name in names.split() if not hasattr(instance, name)] == []


def test_parse_keywords_are_accepted(parser, sentence, tmp_path):
    """These calls collect the keywords with `**`, so their signatures do not show them."""
    defaults = {"beam": None, "given_predicates": False, "keep_arcs": False, "confidence": False}
    expected = parser.parse(sentence)
    for pipeline in parser, transparse.Chain(parser):
        assert pipeline.parse(sentence, **defaults) == expected
        assert list(pipeline.pipe([sentence], **defaults)) == [expected]
        assert pipeline.parse_text("", format="tokens", **defaults) == []
    analyses = parser.k_best(sentence, 2, **defaults)
    assert list(parser.pipe_k_best([sentence], 2, **defaults)) == [analyses]
    output_path = tmp_path / "parsed.conllu"
    transparse.parse_files(MODEL_PATH, RO_TEST, output_path, threads=1, **defaults)
    assert next(transparse.read(output_path)).heads() == expected.heads()


def read_flags(cli, command):
    """Map each flag in the help of `command` to its list of choices."""
    result = cli(command, "--help")
    assert result.exit_code == 0
    declarations = re.findall(r"^  (-\S+(?: \S+)*)", result.stdout, re.MULTILINE)
    return {
        flag: "".join(re.findall(r"\[(.*)\]", declaration)).split("|")
        for declaration in declarations
        for flag in re.findall(r"(?<!\S)--?[\w-]+", declaration)
    }


@pytest.mark.parametrize("command", COMMAND_FLAGS)
def test_command_flags_exist(cli, command):
    assert set(COMMAND_FLAGS[command].split()) - read_flags(cli, command).keys() == set()


@pytest.mark.parametrize("command_and_flag", FLAG_CHOICES)
def test_flag_choices_exist(cli, command_and_flag):
    command, flag = command_and_flag.split()
    actual = read_flags(cli, command)[flag]
    assert set(FLAG_CHOICES[command_and_flag].split()) - set(actual) == set()


def test_version_flag_exists(cli):
    assert cli("--version").exit_code == 0


def test_component_names_exist():
    catalog = transparse.available()
    for category, names in COMPONENT_NAMES.items():
        assert set(names.split()) - catalog[category].keys() == set()


def test_score_keys_exist(cli):
    expected = """
        uas las las_full clas mlas blex upos feats lemmas tags exact_semantic_match
        intervals by_tag by_label by_length confusions against
    """.split()  # noqa: SIM905
    expected += [
        f"{unit}_{measure}"
        for unit in ("labeled", "unlabeled", "proposition", "predicate", "argument", "roleset")
        for measure in ("precision", "recall", "f1")
    ]
    actual = set()
    for path in RO_TEST, EN_TEST:
        result = cli("evaluate", path, path, "--details", "--against", path, "--json")
        actual.update(json.loads(result.stdout))
    assert set(expected) - actual == set()


def test_compilation_logger_exists():
    resolve_name("transparse.plugin")
    assert "transparse.compiling" in logging.root.manager.loggerDict


def test_entry_points_and_extras_exist():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert callable(resolve_name(project["scripts"]["transparse"]))
    assert "transparse" in project["entry-points"]["spacy_factories"]
    assert {"text", "bert", "cluster", "report", "dev"} <= project["optional-dependencies"].keys()
