"""Span F1 and speed of a role labeler, from words alone."""
