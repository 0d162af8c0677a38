"""Parsing files to files, in this process or on a cluster. `file_parsing` is the entry point."""
