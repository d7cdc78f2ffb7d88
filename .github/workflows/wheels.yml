# Builds and tests each wheel on a machine of its own architecture. The settings are in pyproject.toml.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheels:
    name: ${{ matrix.python }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: [cp311, cp312, cp313, cp314, cp314t]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: pipx run "cibuildwheel~=4.4" --output-dir dist
        env:
          CIBW_BUILD: ${{ matrix.python }}-manylinux_*
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}-${{ matrix.runner }}
          path: dist/*.whl
