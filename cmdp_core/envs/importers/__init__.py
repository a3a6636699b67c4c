"""Users' own CMDPs: long tables in and out, and Gymnasium's toy-text environments."""
