"""One run: its spec, the simulation, and the tape that replays it."""
