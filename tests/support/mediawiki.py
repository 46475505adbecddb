"""Debian's MediaWiki on SQLite and PHP's own server, with edits that can be rolled back."""

import os
import shutil
import subprocess
from urllib.parse import quote
from xml.sax.saxutils import escape

from tests.support.applications import ADMIN, PASSWORD, Application
from tests.support.conda import CACHE
from tests.support.debian import install, unpack

TITLES = ["How to delete a page", "Delete", "Rollback", "Logout", "Token", "Harbour lights"]
_TABLES = """
page revision text archive logging watchlist ipblocks page_restrictions user_groups user_properties
"""
_SETTINGS = """
$wgPingback = false;
$wgEnableEmail = false;
$wgJobRunRate = 0;
$wgCacheDirectory = "{folder}/cache";
$wgGroupPermissions['*']['read'] = !file_exists("{folder}/private");
"""


class MediaWiki(Application):
    login_path = "/index.php?title=Special:UserLogin"

    def __init__(self, folder, titles=TITLES):
        super().__init__(folder)
        self.database = folder / "wiki.sqlite"
        self.fields = {"wpName": ADMIN, "wpPassword": PASSWORD}
        self.articles = {f"/index.php/{quote(it.replace(' ', '_'))}": it for it in titles}
        self._root = _installed()
        self._variables = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}
        self._maintain(
            "install.php",
            *("--dbtype=sqlite", "--dbname=wiki", f"--dbpath={folder}", f"--confpath={folder}"),
            *(f"--server={self.url('')}", "--scriptpath=", f"--pass={PASSWORD}", "--skins=Vector"),
            *("Harbour", ADMIN),
        )
        with (folder / "LocalSettings.php").open("a") as settings:
            settings.write(_SETTINGS.format(folder=folder))
            settings.write('$wgArticlePath = "/index.php/$1";\n')
        (folder / "pages.xml").write_text(_dump(titles))
        self._maintain("importDump.php", folder / "pages.xml")
        self._maintain("rebuildrecentchanges.php")
        self._maintain("runJobs.php")
        self.start(
            ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{self.port}"],
            cwd=self._root,
            env=self._variables | {"PHP_CLI_SERVER_WORKERS": "3"},
        )

    def _maintain(self, script, *arguments):
        argv = ["php", self._root / "maintenance" / script, *arguments]
        done = subprocess.run(argv, env=self._variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    def set_private(self, is_private):
        mark = self.folder / "private"
        mark.touch() if is_private else mark.unlink(missing_ok=True)

    def content(self):
        columns = {"page": "page_id, page_title, page_latest, page_len"}
        found = {
            it: self.rows(f"select {columns.get(it, '*')} from {it}") for it in _TABLES.split()
        }
        return found | {"patrolled": self.rows("select rc_id, rc_patrolled from recentchanges")}

    def end_sessions(self):
        self._maintain("invalidateUserSessions.php", "--user", ADMIN)


def need_php():
    if not shutil.which("php") or b"sqlite" not in subprocess.check_output(["php", "-m"]):
        install("php-cli", "php-sqlite3", "php-mbstring", "php-xml", "php-intl")


def _installed():
    """Unpacked, since to install the package would start Apache."""
    need_php()
    unpack(root := CACHE / "mediawiki", "mediawiki", "mediawiki-classes")
    return root / "usr/share/mediawiki"


def _dump(titles):
    def revision(day, author, text):
        return (
            f"<revision><timestamp>{day}T12:00:00Z</timestamp><contributor><ip>{author}</ip>"
            f"</contributor><model>wikitext</model><format>text/x-wiki</format>"
            f"<text>{escape(text)}</text></revision>"
        )

    def page(title, *revisions):
        return f"<page><title>{title}</title><ns>0</ns>{''.join(revisions)}</page>"

    pages = [
        page(
            it,
            revision("2020-01-01", "192.0.2.1", f"A first draft of {it}."),
            revision("2020-01-02", "192.0.2.2", f"The finished article on {it}."),
        )
        for it in titles
    ]
    links = "\n".join(f"* [[{it}]]" for it in titles)
    pages.append(page("Contents", revision("2020-01-01", "192.0.2.1", links)))
    namespace = "http://www.mediawiki.org/xml/export-0.11/"
    return f'<mediawiki xmlns="{namespace}" version="0.11">{"".join(pages)}</mediawiki>'
