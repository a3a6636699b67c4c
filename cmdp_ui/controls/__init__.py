"""Widgets, link state and uploads."""
