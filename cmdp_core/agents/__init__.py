"""The learners, one file per algorithm."""
