"""Scorers, which give each legal action a score: `linear/` and `neural/`.

Model files are saved and loaded in `inference/model_file.py`. `neural/serialization.py` only
converts a network to the arrays that such a file stores.
"""
