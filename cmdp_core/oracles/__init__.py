"""Regression oracles: samples in, a model out. One file per function class."""
