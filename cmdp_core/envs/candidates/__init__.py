"""Models as functions of the context, and lists of candidates with the truth planted in them."""
