"""A MediaWiki that holds the articles in mediawiki/, with references, code and formulas."""

import subprocess

from tests.support.generators.builds import HERE, python_programs
from tests.support.mediawiki import MediaWiki

SOURCES = HERE / "mediawiki"
TITLES = ["Template:Infobox", "Opening_hours", "Tide_guide", "Harbour_handbook"]


class ArticleWiki(MediaWiki):
    def __init__(self, folder, skin):
        pygmentize = python_programs() / "pygmentize"
        super().__init__(folder, titles=[])
        try:
            with (folder / "LocalSettings.php").open("a") as settings:
                settings.write(f'require "{SOURCES}/settings.php";\n')
                settings.write(f'$wgPygmentizePath = "{pygmentize}";\n$wgDefaultSkin = "{skin}";\n')
            for title in TITLES:
                self._write(title, SOURCES / f"{title.removeprefix('Template:')}.wiki")
        except BaseException:
            self.stop()
            raise

    def url(self, path="/"):
        return f"http://127.0.0.1:{self.port}{path}"

    def _write(self, title, source):
        argv = ["php", self._root / "maintenance/edit.php", title]
        text = source.read_text()
        done = subprocess.run(argv, input=text, env=self._variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
