INHERIT: base.yml
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer]
markdown_extensions:
  pymdownx.arithmatex: {generic: true}
  pymdownx.highlight: {linenums_style: table, anchor_linenums: true, line_spans: __span}
  pymdownx.tabbed: {alternate_style: true}
  pymdownx.tasklist: {custom_checkbox: true}
