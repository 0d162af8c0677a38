"""The compared parsers. The `time_*` scripts run in the peers' environment, the rest here."""
