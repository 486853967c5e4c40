site_name: ML harbour
site_description: How to, and how not to, improve CNNs in PyTorch. Every number comes from a recorded run.
site_url: !ENV [MLHARBOUR_SITE_URL, ""]
remote_branch: !ENV [MLHARBOUR_NOTEBOOK_BRANCH, gh-pages] # where Colab finds the notebooks

nav:
  - Home: index.md
  - Learn:
      - The course: learn.md
      - Foundations:
          - Setting up: foundations/setting-up.ipynb
          - Tensors and gradients: foundations/tensors-and-gradients.ipynb
          - The same with torch.nn: foundations/torch-nn.ipynb
          - Convolution and pooling: foundations/convolution.ipynb
          - A first CNN: foundations/first-cnn.ipynb
          - A baseline for photos: foundations/baseline.md
      - Improving a network:
          - How TO / NOT TO improve your neural networks: tutorial.md
          - How NOT to measure: measuring.md
          - Why won't it learn?: clinic.md
          - Batch norm, dropout and tuning: batch-norm.md
          - One change at a time: ladder.md
          - Residual blocks: residual-blocks.md
          - Going deeper: going-deeper.md
      - Your own problem:
          - Your own model: your-own-model.ipynb
          - Your own data: your-own-data.ipynb
          - Transfer learning: transfer-learning.md
          - Train it fast: train-it-fast.md
  - Lab: lab.md
  - Playground: playground.md
  - Results: results.md
  - Blog:
      - Articles: blog/index.md
      - One seed is an anecdote: blog/seeds.md
      - Does Adam beat SGD?: blog/learning-rates.md
  - Resources:
      - Reading and data: resources.md
      - Glossary: glossary.md
      - Manual:
          - Commands: manual/commands.md
          - Your own models: manual/models.md
          - Your own images: manual/images.md
          - From Python: manual/python.md
          - Records and claims: manual/records.md
          - Writing a lesson: manual/lessons.md
          - Cores, GPUs and clusters: manual/machines.md
          - Deploying the site: manual/deploying.md
          - Architecture: manual/architecture.md
          - Limits: manual/limits.md
  - About: about.md
  - Contact: contact.md

exclude_docs: |
  /parts/
  ruff.toml

extra:
  # A public https://github.com/OWNER/NAME adds the "Open in Colab" and "Report a mistake" links.
  repository: !ENV [MLHARBOUR_REPOSITORY, ""]

theme:
  name: material
  custom_dir: site_assets
  font: false # or Material fetches fonts from Google
  favicon: images/anchor.svg
  icon:
    logo: material/anchor
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - navigation.top
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle:
        icon: material/weather-night
        name: Switch to dark
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle:
        icon: material/weather-sunny
        name: Switch to light

extra_css:
  - css/theme.css
  - css/home.css
  - css/records.css
  - css/notebooks.css
  - css/interactive.css
  - css/lab.css
extra_javascript:
  - path: js/main.js
    type: module

hooks:
  - scripts/mkdocs_hooks.py

plugins:
  - search
  - mkdocs-jupyter:
      include: ["*.ipynb"]
      execute: false
      allow_errors: false
      cache: false
      no_prompt: true
      toc_depth: 3

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - md_in_html
  - pymdownx.arithmatex: # mlharbour/site/equations.py typesets what this marks
      generic: true
      inline_syntax: [dollar]
      block_syntax: [dollar]
      tex_inline_wrap: ["", ""]
      tex_block_wrap: ["", ""]
  - pymdownx.details
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - pymdownx.tabbed:
      alternate_style: true
  - toc:
      permalink: true
      toc_depth: 3

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

watch:
  - examples
  - experiments
  - site_assets
