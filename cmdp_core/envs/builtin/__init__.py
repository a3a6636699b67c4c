"""The built-in environments. docs/environments.md defines each."""
