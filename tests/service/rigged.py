"""The real `storyreel` command, rigged by files in a folder: python rigged.py FOLDER ARGUMENTS...

While FOLDER/hold exists, videos wait before they are decoded. While FOLDER/die names one of `STAGES`, the
process kills itself there. Any try to reach another machine is stopped, and noted in FOLDER/reached.
"""

import os
import pkgutil
import signal
import sys
import time
from pathlib import Path

STAGES = {
    "received": ("storyreel.store.ledger:StoryLedger", "add"),
    "stored": ("storyreel.jobs.worker:Worker", "_begin"),
    "decoding": ("storyreel.decoders:IsolatedReader", "_result"),
    "embedding": ("storyreel_models.backbone:PictureEmbedder", "features"),
    "saving": ("storyreel.store.told", "insert_in_order"),
    "deleting": ("storyreel.store.places:LocalFolder", "remove"),
}


def command(folder, *arguments):
    return [sys.executable, __file__, str(folder), *map(str, arguments)]


def keep_to_this_machine(folder):
    def check(event, arguments):
        if event in ("socket.getaddrinfo", "socket.gethostbyname"):
            host = arguments[0]
        elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        else:
            return
        if host not in ("127.0.0.1", "::1", "localhost"):
            (folder / "reached").write_text(str(host))
            raise PermissionError(f"{host} is another machine")

    sys.addaudithook(check)


def before(owner, name, action):
    owner = pkgutil.resolve_name(owner)
    original = getattr(owner, name)

    def rigged(*arguments, **options):
        action(*arguments)
        return original(*arguments, **options)

    setattr(owner, name, rigged)


def rig(folder):
    def hold(reader, file, progress):
        while (folder / "hold").exists():
            progress(0.5)
            time.sleep(0.05)

    def die_at(stage):
        def die(*arguments):
            if (folder / "die").exists() and (folder / "die").read_text() == stage:
                os.kill(os.getpid(), signal.SIGKILL)

        return die

    before("storyreel_models.media.reading:MediaReader", "video", hold)
    for stage, (owner, name) in STAGES.items():
        before(owner, name, die_at(stage))


if __name__ == "__main__":
    rigging = Path(sys.argv.pop(1))
    keep_to_this_machine(rigging)
    rig(rigging)
    pkgutil.resolve_name("storyreel.cli:app")()
