"""The version of the package, and of the links and files that it writes."""

VERSION = "0.4.0"
FORMAT = 4
