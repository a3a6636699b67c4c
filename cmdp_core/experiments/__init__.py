"""Running learners: one simulation, many seeds, sweeps, statistics and result files."""
