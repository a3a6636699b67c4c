"""Data in, Plotly figure out; the player; HTML exports and reports."""
