"""An agent in the user's own loop, in a world that we are not told."""
