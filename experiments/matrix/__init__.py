"""Every system with every learner."""
