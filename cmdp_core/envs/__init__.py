"""Environments (the truth), priors (what a learner may know), built-ins and importers."""
