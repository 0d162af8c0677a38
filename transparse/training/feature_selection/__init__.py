"""Forward and backward selection of a linear model's features. Start at `selection.py`."""
