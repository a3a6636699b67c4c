"""What the player is sent: frames, explanations in words, and its scripts in `web/`."""
