"""A real PgBouncer in front of the tests' PostgreSQL."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import absent
from tests.support.processes import eventually, free_port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(postgres, pool_mode):
    """Gives the port. Server connections are used in turn, so that two transactions seldom share a session."""
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        absent("needs PgBouncer: apt-get install pgbouncer")
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "users.txt").write_text('"postgres" ""\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = trust\n"
            f"auth_file = {folder}/users.txt\npool_mode = {pool_mode}\nserver_round_robin = 1\n"
        )
        user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        with subprocess.Popen([program, "-q", folder / "pgbouncer.ini"], user=user, cwd=folder) as process:
            try:
                eventually(lambda: is_listening(port))
                yield port
            finally:
                process.kill()
