"""A Postgres of our own, from Debian's package, that answers only on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path


def postgres_programs() -> Path | None:
    return max(
        (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")),
        key=lambda folder: float(folder.parent.name),
        default=None,
    )


class Postgres:
    def __init__(self, programs: Path, folder: Path) -> None:
        self._programs = programs
        self._folder = folder
        self._numbers = count()
        self._user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self.run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    def start(self) -> None:
        options = f"-c listen_addresses='' -c unix_socket_directories='{self._folder}'"
        self.run("pg_ctl", "start", "--timeout=300", "--log=log", f"--options={options}")

    def stop(self) -> None:
        """As a crash would: no client is warned, and the next start must recover."""
        self.run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self) -> str:
        """Its URL."""
        name = f"storyreel{next(self._numbers)}"
        self.run("createdb", name)
        return f"postgresql://postgres@/{name}?host={self._folder}"

    def run(self, program: str, *arguments: str) -> None:
        subprocess.run(
            [self._programs / program, *arguments],
            env={"PGDATA": str(self._folder / "data"), "PGHOST": str(self._folder), "PGUSER": "postgres"},
            cwd=self._folder,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    if (programs := postgres_programs()) is None:
        raise RuntimeError("Postgres is not installed. Run `apt-get install postgresql`.")
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(programs, Path(folder))
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
