"""Serves real git repositories from a `Site`, through git's own HTTP back end."""

import os
import subprocess

from tests.support.site import Reply


class Repository:
    """A repository at `/repo.git` of a site."""

    def __init__(self, site, folder):
        self.folder = folder / "repo.git"
        self.url = f"git+{site.url('/repo.git', 'b.test')}"
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.folder.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Author")
        self.git("config", "user.email", "author@example.com")
        paths = ("/repo.git/info/refs?service=git-upload-pack", "/repo.git/git-upload-pack")
        site.serve(dict.fromkeys(paths, self._answer))

    def git(self, *arguments, body=b"", **variables):
        environment = self._environment | variables
        run = {"cwd": self.folder, "env": environment, "check": True, "capture_output": True}
        return subprocess.run(["git", *arguments], input=body, **run).stdout

    def commit(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content.encode() if type(content) is str else content)
        self.git("add", ".")
        self.git("commit", "--message=Change")

    def _answer(self, request):
        path, _, query = request.path.partition("?")
        output = self.git(
            "http-backend",
            body=request.body,
            GIT_PROJECT_ROOT=str(self.folder.parent),
            GIT_HTTP_EXPORT_ALL="1",
            REQUEST_METHOD=request.command,
            PATH_INFO=path,
            QUERY_STRING=query,
            CONTENT_TYPE=request.headers.get("Content-Type", ""),
        )
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(it.split(": ", 1) for it in head.decode().split("\r\n"))
        return Reply(body, mime=headers["Content-Type"])
