name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        job: [checks, lessons, site, grading]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Cache the course model's backbone
        uses: actions/cache@v6
        with:
          path: ~/.cache/huggingface
          key: backbone-${{ hashFiles('yad2k_utils/models/course/pretrained.py') }}
      - run: .ci/run ${{ matrix.job }}
