"""The bounds of the two papers, and checks of their statements on a run."""
