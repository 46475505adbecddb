site_name: Almanac
copyright: Lighthouse Keepers
use_directory_urls: false
markdown_extensions:
  admonition: {}
  def_list: {}
  footnotes: {}
  toc: {permalink: true}
  pymdownx.details: {}
  pymdownx.superfences: {}
