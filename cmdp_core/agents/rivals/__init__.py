"""Other papers' algorithms. docs/algorithms.md says which parts are our reading."""
