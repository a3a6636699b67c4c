"""One run: its spec, the simulation, and the history that replays it."""
