"""Time every feature through every interface, and print the table of docs/performance.md.

python -m benchmarks [--only INTERFACE …] [--peer PYTHON_WITH_RLBERRY]
"""

import argparse
from functools import partial

from benchmarks import classroom, command_line, pages, python

INTERFACES = ("python", "command", "pages", "class")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=INTERFACES, default=INTERFACES)
parser.add_argument("--peer", help="An interpreter that can run peer.py.")
options = parser.parse_args()
every = partial(python.rows, options.peer), command_line.rows, pages.rows, classroom.rows
print("| interface | what | small input | large input | large ÷ small |\n|---|---|---|---|---|")
for interface, rows in zip(INTERFACES, every, strict=True):
    for row in rows() if interface in options.only else ():
        print(f"| {interface} | {' | '.join(row)} |", flush=True)
