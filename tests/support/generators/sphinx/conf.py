project = "Almanac"
copyright = "2020, Lighthouse Keepers"  # noqa: A001
extensions = ["sphinx_design", "sphinx_copybutton"]
mathjax4_config = {"loader": {"paths": {"fonts": "/_static/@mathjax"}}}
