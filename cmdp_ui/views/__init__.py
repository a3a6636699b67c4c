"""The parts of each page, and the player's mount."""
