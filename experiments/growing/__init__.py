"""Learning curves for a small treebank: active learning, and self-training."""
