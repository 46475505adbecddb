"""Debian's Exim, run from a folder as an ordinary user. It delivers only into that folder."""

import email
import email.policy
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from crawlyard.localstack.ports import free_port
from tests.support.conda import CACHE
from tests.support.debian import install, unpack
from tests.support.waiting import eventually

NOBODY = 65534
PASSWORDS = {"me": "p@ss/word", "zoe": "pässwörd"}
_CONFIG = r"""
primary_hostname = mail.test
local_interfaces = 127.0.0.1
daemon_smtp_ports = {starttls_port} : {tls_port}
tls_on_connect_ports = {tls_port}
tls_certificate = {folder}/server.pem
exim_path = {folder}/exim
pid_file_path = {folder}/exim.pid
spool_directory = {folder}/spool
log_file_path = {folder}/%s.log
keep_environment =
deliver_drop_privilege
disable_ipv6
host_lookup =
auth_advertise_hosts = ${{if def:tls_in_cipher {{*}}}}
acl_smtp_helo = greeting
acl_smtp_rcpt = recipient
acl_smtp_data = content

begin acl
greeting:
  deny condition = ${{if !match{{$sender_helo_name}}{{\N^\[.+\]$|\w\.\w\N}}}}
       message = a full name is needed
  accept
recipient:
  deny !authenticated = *
       message = 530 log in first
  deny local_parts = unknown
       message = 550 5.1.1 no such mailbox
  defer local_parts = full
       message = 452 4.2.2 the mailbox is full
  accept
content:
  deny condition = ${{if eq{{$recipients}}{{wary@example.com}}}}
       message = 554 5.7.1 spam
  accept

begin routers
everything:
  driver = accept
  transport = folder

begin transports
folder:
  driver = appendfile
  directory = {folder}/mail
  maildir_format

begin authenticators
plain:
  driver = plaintext
  public_name = PLAIN
  server_prompts = :
  server_condition = ${{if eq{{$auth3}}{{${{lookup{{$auth2}}lsearch{{{folder}/passwords}}}}}}}}
  server_set_id = $auth2
"""


class Exim:
    def __init__(self, folder):
        self.folder = folder
        self.ports = {"smtp": free_port(), "smtps": free_port()}

    def letters_to(self, address):
        files = self.folder.glob("mail/new/*")
        read = [
            email.message_from_bytes(it.read_bytes(), policy=email.policy.default) for it in files
        ]
        return [it for it in read if it["To"] == address]


@contextmanager
def exim(certificate):
    # Not in pytest's folder or the cache, which another user cannot enter.
    with TemporaryDirectory() as name:
        server = Exim(folder := Path(name))
        user, group = (os.geteuid(), os.getegid()) if os.geteuid() else (NOBODY, NOBODY)
        ports = {"starttls_port": server.ports["smtp"], "tls_port": server.ports["smtps"]}
        (folder / "exim.conf").write_text(_CONFIG.format(folder=folder, **ports))
        (folder / "passwords").write_text("".join(f"{k}: {v}\n" for k, v in PASSWORDS.items()))
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        # Exim insists on a user of its own, which nss_wrapper makes up.
        (folder / "passwd").write_text(f"Debian-exim:x:{user}:{group}::{folder}:/bin/false\n")
        (folder / "group").write_text(f"Debian-exim:x:{group}:\n")
        shutil.copyfile(_program(), folder / "exim")
        (folder / "exim").chmod(0o755)
        for path in (folder, *folder.iterdir()):
            os.chown(path, user, group)
        variables = {
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": f"{folder}/passwd",
            "NSS_WRAPPER_GROUP": f"{folder}/group",
        }
        argv = [folder / "exim", "-C", folder / "exim.conf", "-bdf"]
        process = subprocess.Popen(argv, env=variables, cwd=folder, user=user, group=group)

        def is_up():
            assert process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", server.ports["smtp"])) == 0

        try:
            eventually(is_up)
            yield server
        finally:
            process.terminate()
            process.wait(60)


def _program():
    """Unpacked, since to install the package would start a mail server for the machine."""
    libraries = ["libnss-wrapper", "libidn12", "libgnutls-dane0", "libdb5.3", "libnsl2"]
    if subprocess.run(["dpkg", "--status", *libraries], capture_output=True).returncode:
        install(*libraries)
    unpack(root := CACHE / "exim", "exim4-daemon-light")
    return root / "usr/sbin/exim4"
