name: Test and deploy

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  MLHARBOUR_DATA: ${{ github.workspace }}/data
  MLHARBOUR_NOTEBOOK_BRANCH: notebooks

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/setup-node@v7
        with:
          node-version-file: package.json
          cache: npm
      - run: make setup
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # far smaller than the CUDA build

      # The galleries and the playground's test sets are drawn from these.
      # They are saved at once, or a later failure would lose them.
      - id: datasets
        uses: actions/cache/restore@v5
        with:
          path: data
          key: datasets-${{ hashFiles('mlharbour/data/sources.py') }}
      - run: make data
      - if: steps.datasets.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: data
          key: ${{ steps.datasets.outputs.cache-primary-key }}
      - run: make assets

      - name: Allow the cluster test its own network namespace
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test

      - if: github.event_name != 'pull_request'
        id: pages
        uses: actions/configure-pages@v6
      - run: make site
        env:
          MLHARBOUR_SITE_URL: ${{ steps.pages.outputs.base_url }}
          MLHARBOUR_REPOSITORY: ${{ !github.event.repository.private && github.event.repository.html_url || '' }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: site/notebooks
    permissions:
      contents: read
      pages: read

  deploy:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

      # Colab opens notebooks only from a branch. No picture of a dataset goes there.
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
          path: for-colab/notebooks
      - run: bash .github/push-notebooks.sh for-colab "$MLHARBOUR_NOTEBOOK_BRANCH"
