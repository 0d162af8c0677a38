"""Step-by-step access to systems and oracles, for a user's own loop. It does not import torch."""

from transparse.decoding.stepping.batch import Batch
from transparse.decoding.stepping.configuration import Configuration

__all__ = ["Batch", "Configuration"]
