"""Sentences, errors, options, file access and kernel compilation, which every package uses."""
