name: CI
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          path: main
      # The reference data belong to others, so they live in a repository of their own. See docs/development.md.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.REFERENCE_DATA_REPOSITORY }}
          token: ${{ secrets.REFERENCE_DATA_TOKEN || github.token }}
          path: shared
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.15
            3.14
      - uses: mamba-org/setup-micromamba@v2
      - run: bash main/.ci/run
        shell: bash -el {0}
      - uses: actions/upload-artifact@v4
        with:
          name: manual
          path: main/build/site
