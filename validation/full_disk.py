"""Run a study on a disk that grows a little each time it fills, and check what is left and said.

Run it as `unshare --mount --map-root-user python -m validation.full_disk`.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from validation.kills import RUN, finish


def main(folder):
    expected, failures = finish(folder), 0
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=100k", "small", folder], check=True)
    try:
        while (run := subprocess.run(RUN, cwd=folder, capture_output=True, text=True)).returncode:
            failures += 1
            size = shutil.disk_usage(folder).total
            said = [line for line in run.stderr.splitlines() if re.search("No space|is full", line)]
            print(f"{size // 1024} kB:", *said[:1], flush=True)
            assert said and "Traceback" not in run.stderr, run.stderr
            assert not list(folder.glob("results/**/*.partial"))
            subprocess.run(["mount", "-o", f"remount,size={size * 3 // 2}", folder], check=True)
        assert finish(folder) == expected
    finally:
        subprocess.run(["umount", folder], check=True)
    print(f"The disk filled {failures} times: all {len(expected)} tables are the same.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
