"""Benchmarks and the papers' experiments. They are not installed with the package.

They use the public commands and API, except `benchmark.cluster`, `benchmark.time_encoder`,
`benchmark.transparse_jobs`, `matrix` and `srl.runner`, which also import internal modules and must
change with them.
"""
