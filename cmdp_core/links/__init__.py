"""A run, an experiment or a study as the query of a link."""
