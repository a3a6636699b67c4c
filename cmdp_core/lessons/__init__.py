"""The lessons' files and their reader."""
