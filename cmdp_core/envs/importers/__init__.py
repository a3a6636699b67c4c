"""Users' own CMDPs: tables, logs, arrays, functions and Gymnasium's toy-text environments."""
