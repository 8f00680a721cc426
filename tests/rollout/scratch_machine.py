"""A machine that is a set of private namespaces, with its own name, /etc, /dev, homes and logs."""

import json
import os
import shlex
import subprocess
from pathlib import Path

if os.getpid() != 1:
    raise SystemExit("These tests mount over /etc. Run them through scripts/test-rollout.")

SCRATCH = Path(os.environ["SCRATCH"])
USER, UID = "dev", 4321
OWN_FOLDERS = ["etc", "home", "run", "usr/local/bin", "var/cache", "var/log", "var/spool"]
BOOT = """set -e
mount -t tmpfs -o mode=755 none dev
for name in null zero random urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
mkdir -m 1777 dev/shm; ln -s /proc/self/fd dev/fd
mount --move dev /dev
for folder in $FOLDERS; do mount --bind $folder /$folder; done
hostname "$NAME"; echo ready; exec sleep infinity
"""
# There is no init, so this stands for its unit.
RSYSLOG_SERVICE = """#!/bin/sh
is_up() { pid=$(cat /run/rsyslogd.pid 2>/dev/null) && grep -qs '^State:.[^Z]' "/proc/$pid/status"; }
case $1 in status) is_up || exit 3 ;; esac
case $1 in stop | restart) if is_up; then kill "$pid"; while is_up; do sleep 0.05; done; fi ;; esac
case $1 in start | restart) rm -f /run/rsyslogd.pid; rsyslogd -i /run/rsyslogd.pid </dev/null >/dev/null 2>&1 ;; esac
"""


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    path.chmod(mode)
    return path


def openssl(*args):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    subprocess.run(["openssl", "req", "-x509", *key, *args], check=True, capture_output=True)


def make_authority():
    openssl("-subj", "/CN=fleet", "-keyout", SCRATCH / "ca.key", "-out", SCRATCH / "ca.pem")


class Machine:
    def __init__(self, name):
        self.name, self.root = name, SCRATCH / name
        for folder in [*OWN_FOLDERS, "dev", "root", "var/spool/rsyslog", f"home/{USER}/project/.git"]:
            (self.root / folder).mkdir(parents=True)
        self.home, self.roots_home = self.root / "home" / USER, self.root / "root"
        self.fill_etc()
        self.give_home_to_user()
        env = {**os.environ, "NAME": name, "FOLDERS": " ".join(OWN_FOLDERS)}
        boot = ["unshare", "--mount", "--uts", "sh", "-c", BOOT]
        self.init = subprocess.Popen(boot, cwd=self.root, env=env, stdout=subprocess.PIPE, text=True)
        assert self.init.stdout.readline() == "ready\n"
        self.enter = ["nsenter", "--target", str(self.init.pid), "--mount", "--uts"]

    def fill_etc(self):
        etc = self.root / "etc"
        copied = [f"/etc/{name}" for name in ("alternatives", "ld.so.cache", "os-release", "debian_version")]
        subprocess.run(["cp", "-a", *copied, etc], check=True)
        accounts = f"root:x:0:0::{self.roots_home}:/bin/sh\n{USER}:x:{UID}:{UID}::/home/{USER}:/bin/sh\n"
        write(etc / "passwd", accounts + "nobody:x:65534:65534::/nonexistent:/bin/false\n")
        write(etc / "group", f"root:x:0:\nadm:x:4:\n{USER}:x:{UID}:\n")
        write(etc / "hosts", f"127.0.1.1 {self.name}\n127.0.0.1 localhost logs.example.com\n")
        # The kernel's log is the real machine's.
        write(etc / "rsyslog.conf", Path("/etc/rsyslog.conf").read_text().replace('module(load="imklog"', "#"))
        write(etc / "init.d/rsyslog", RSYSLOG_SERVICE, 0o755)
        for folder in ("cron.d", "rsyslog.d"):
            (etc / folder).mkdir()
        keys = write(etc / "ssl/fleet/ca.pem", (SCRATCH / "ca.pem").read_text()).parent
        signed = ["-CA", SCRATCH / "ca.pem", "-CAkey", SCRATCH / "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        openssl("-subj", f"/CN={self.name}", *signed, "-keyout", keys / "machine.key", "-out", keys / "machine.pem")

    def give_home_to_user(self):
        subprocess.run(["chown", "-R", f"{UID}:{UID}", self.home], check=True)

    def python(self, interpreter):
        """How Ansible gets onto it."""
        return write(self.root / "python", f'#!/bin/sh\nexec {shlex.join(self.enter)} {interpreter} "$@"\n', 0o755)

    def start(self, line, text="", as_user=False, cwd=None, **variables):
        home = f"/home/{USER}" if as_user else self.roots_home
        user = ["setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups"] if as_user else []
        path = "/usr/local/bin:/usr/bin:/bin" if as_user else os.environ["PATH"]
        env = {"HOME": home, "PATH": path, "LANG": "C.UTF-8", **variables}
        shell = ["env", "-C", cwd or home, "bash", "-euo", "pipefail", "-c", line]
        return subprocess.run([*self.enter, *user, *shell], input=text, env=env, capture_output=True, text=True)

    def run(self, line, **options):
        ran = self.start(line, **options)
        assert ran.returncode == 0, f"{self.name}: {line}\n{ran.stdout}{ran.stderr}"
        return ran.stdout

    def call(self, line):
        """Stands in for Claude Code: runs its managed entry as the user, and returns all that it answered."""
        managed = json.loads((self.root / "etc/claude-code/managed-settings.d/90-hookcell.json").read_text())
        project = f"/home/{USER}/project"
        call = {"hook_event_name": "PreToolUse", "cwd": project, "tool_name": "Bash", "tool_input": {"command": line}}
        entry = managed["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        ran = self.start(entry, json.dumps(call), as_user=True, cwd=project, CLAUDE_PROJECT_DIR=project)
        return ran.stdout + ran.stderr

    def beat(self):
        """Stands in for cron. Says whether all was well."""
        [job] = (self.root / "etc/cron.d/hookcell").read_text().splitlines()
        *_, user, line = job.split(maxsplit=6)
        assert user == USER, job
        return self.start(line, as_user=True).returncode == 0
