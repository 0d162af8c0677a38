"""History-based features, written in MaltParser's language and compiled to tables.

`feature_model` reads a file of expressions, `extractor` compiles them, and `kernels` computes
their keys for a batch of configurations. The `.txt` files are the bundled feature models.
"""
