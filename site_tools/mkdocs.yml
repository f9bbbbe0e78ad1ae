# For `./dev docs`, which first has gather_pages.py fill docs_dir.
site_name: Ostraka
docs_dir: ../build/site-pages
site_dir: ../build/site
use_directory_urls: false
strict: true
hooks: [navigation.py]
extra_css: [style.css]
theme:
  name: material
  font: false  # They would come from the network.
plugins:
  - search:
      separator: '[\s\-.,:()]+'
markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
