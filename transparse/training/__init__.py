"""Training. Start at `trainer.train`; the learners are in `linear/` and `neural/`."""
