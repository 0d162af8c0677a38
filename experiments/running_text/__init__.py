"""Accuracy from running text, on any treebanks."""
