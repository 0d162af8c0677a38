"""Trained parsers: loading and saving them, and running them on sentences and files."""
