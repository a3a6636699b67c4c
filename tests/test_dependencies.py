"""Each internal of a dependency that we rely on. A failure here means that a release changed it.

docs/architecture.md says why each is needed, and pyproject.toml bounds each dependency from above.
"""

import subprocess
import sys

FULL_DISK = """
import resource, signal, sys
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
from cmdp_core.common import compiled
compiled._stamp = lambda: sys.argv[1]
import callee, caller
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
kernel = compiled.compiled(caller.answer)
print(kernel(), sum(kernel.stats.cache_hits.values()))
"""


def test_numbas_cache_follows_our_stamp_and_survives_a_full_disk(tmp_path):
    """The disk has room for a kernel's index but not for its code, which is the worst case."""
    (tmp_path / "caller.py").write_text("import callee\ndef answer():\n    return callee.VALUE\n")

    def answer_and_hits(value, room=10**9):
        (tmp_path / "callee.py").write_text(f"VALUE = {value}\n")
        command = [sys.executable, "-B", "-c", FULL_DISK, str(value), str(room)]
        return subprocess.check_output(command, cwd=tmp_path, text=True).split()

    assert answer_and_hits(7) == ["7", "0"]
    assert answer_and_hits(14, room=2000) == ["14", "0"]
    assert answer_and_hits(14) == ["14", "0"]
    assert answer_and_hits(14) == ["14", "1"]
