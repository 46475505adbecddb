INHERIT: base.yml
theme:
  name: mkdocs
  highlightjs: false # It would come from a CDN.
markdown_extensions:
  pymdownx.arithmatex: {}
  pymdownx.highlight: {linenums_style: inline}
  pymdownx.tabbed: {}
  pymdownx.tasklist: {}
