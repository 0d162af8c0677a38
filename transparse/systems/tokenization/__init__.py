"""The parts of the learned tokenizer: what it reads of a text, and what it learns from."""
