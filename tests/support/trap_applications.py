"""Other people's applications that have more views than content: revisions and facets.

Each has `paths`, which a crawl from its `start_path` must capture.
"""

import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.support.applications import Application
from tests.support.conda import CACHE
from tests.support.debian import unpack
from tests.support.mediawiki import MediaWiki, need_php

DATASETTE = "0.65.7"
_WORDS = ["".join((a, b, c, d)) for a in "bdgkl" for b in "aeiou" for c in "mnrst" for d in "aio"]


def prose(seed, words=40):
    return " ".join(random.Random(seed).choices(_WORDS, k=words)).capitalize() + "."


class Encyclopedia(MediaWiki):
    """No link leads to its articles from the main page, except by way of the special pages."""

    start_path = "/"

    def __init__(self, folder):
        super().__init__(folder, [f"Lighthouse {it}" for it in _WORDS[:27]])
        self.paths = list(self.articles)


class DokuWiki(Application):
    start_path = "/doku.php"

    def __init__(self, folder):
        super().__init__(folder)
        need_php()
        unpack(package := CACHE / "dokuwiki", "dokuwiki")
        root, library = folder / "dokuwiki", package / "var/lib/dokuwiki"
        # Debian spreads it over three folders, with absolute links between them.
        apart = shutil.ignore_patterns(".htaccess", "preload.php", "*.auth.php")
        shutil.copytree(package / "usr/share/dokuwiki", root, symlinks=True, ignore=apart)
        shutil.copytree(package / "etc/dokuwiki", root / "conf", ignore=apart)
        shutil.copytree(library / "data", root / "data")
        for name in ("tpl", "plugins"):
            (root / "lib" / name).unlink()
            shutil.copytree(library / "lib" / name, root / "lib" / name)
        # It would load two libraries from the system's folders, which no page here needs.
        (root / "vendor/composer/autoload_files.php").write_text("<?php return [];")
        static = root / "vendor/composer/autoload_static.php"
        static.write_text(re.sub(r"(?s)(\$files = array \().*?\);", r"\1);", static.read_text()))
        settings = {"savedir": f"'{root}/data'", "updatecheck": 0, "useacl": 0, "indexdelay": 0}
        lines = (f"$conf['{name}'] = {value};\n" for name, value in settings.items())
        (root / "conf/local.php").write_text("<?php\n" + "".join(lines))
        names = _WORDS[:20]
        for name in names:
            (root / f"data/pages/{name}.txt").write_text(f"====== {name} ======\n{prose(name)}")
        (root / "data/pages/start.txt").write_text("\n".join(f"  * [[{it}]]" for it in names))
        self.paths = [f"/doku.php?id={it}" for it in names]
        self.start(
            ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{self.port}"],
            cwd=root,
            env=os.environ | {"PHP_CLI_SERVER_WORKERS": "3"},
        )


class Datasette(Application):
    start_path = "/"

    def __init__(self, folder):
        super().__init__(folder)
        chance = random.Random(1)
        rows = [
            (number, prose(number, 6), *(chance.choice(_WORDS[at : at + 4]) for at in (0, 9, 18)))
            for number in range(1, 41)
        ]
        with closing(sqlite3.connect(folder / "shop.db")) as database, database:
            database.execute("create table wares (id integer primary key, name, make, hue, cut)")
            database.executemany("insert into wares values (?, ?, ?, ?, ?)", rows)
        self.paths = [f"/shop/wares/{number}" for number, *_ in rows]
        argv = [_datasette(), "shop.db", "--port", str(self.port)]
        self.start([*argv, "--setting", "default_page_size", "15"], cwd=folder)


def _datasette():
    venv, uv = CACHE / f"datasette-{DATASETTE}", Path(sys.executable).with_name("uv")
    if not (program := venv / "bin/datasette").exists():
        python = Path(sys.executable).resolve()
        subprocess.run([uv, "venv", "-q", "--clear", "--python", python, venv], check=True)
        wanted = f"datasette=={DATASETTE}"
        subprocess.run([uv, "pip", "install", "-q", "--python", venv, wanted], check=True)
    return program
