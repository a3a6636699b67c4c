"""The Algorithms page as data: each box traced line by line, and the model types side by side."""
