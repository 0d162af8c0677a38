"""Transition systems: which actions are legal, and what they do.

Systems:
    `arc_eager`, `arc_standard`, `swap`, `covington`, `two_planar`, `tree_pointer`,
    `graph_pointer`, `srl_pointer`, `tagger`, `tokenizer`. `srl_pointer` selects the rules of
    `head_pointer` or `span_pointer`.

Base classes:
    `base` defines `System`, and `output_interface` the members that a kind of output implements.
    `tree_system`, `graph_system`, `role_system`, `tag_system` and `token_system` have one each.
    `bottom_up` has the rules that `arc_standard` and `swap` share.
    `forest` has those that `covington` and `two_planar` share.
    `shift_arc` has those that `graph_pointer` and `head_pointer` share.

Helpers:
    All kinds: `actions`, `annotation_filter`, `batch_rules`, `compile_errors`,
        `random_sentences`, `rule_errors`, `state_layout`.
    Trees: `enhanced`, `partial_trees`, `planes`, `projective_order`, `pseudo_projective`.
    Graphs: `gold_graphs`, `lexical_labels`.
    Roles: `role_graph`.
    Trees, graphs and roles: `arc_confidence`.
    Tags: `ambiguity_classes`, `lemma_lexicon`, `lemma_rules`.
    Tokens: `tokenization/`.
"""
