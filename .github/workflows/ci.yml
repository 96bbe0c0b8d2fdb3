name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # A missing adapter fails the tests. Linux has lavapipe, Windows has WARP, and macOS a virtual Metal device.
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, backend: vulkan }
          - { os: windows-2025, backend: dx12 }
          - { os: macos-15, backend: metal }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      WGPU_BACKEND: ${{ matrix.backend }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - uses: Swatinem/rust-cache@v2
      - if: runner.os != 'Windows'
        run: scripts/test
      # The tests of the `descant` crate need sox, ffmpeg and a Unix terminal.
      - if: runner.os == 'Windows'
        run: cargo test --locked -p descant-core -p descant-shaders -p descant-gpu -p descant-bench
      - run: cargo build --release --locked -p descant -p descant-bench
      - run: target/release/descant melody examples/song.flac --device gpu -o melody.csv
      - run: target/release/descant-bench report --device all --quick --json report/quick.json --html report/quick.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: descant-bench-${{ matrix.os }}
          path: |
            report
            target/release/descant-bench
            target/release/descant-bench.exe

  # The vendors' own compilers, on every variant of every kernel.
  shaders:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: cargo run --locked -p descant-shaders --features translate --example translate -- translated
      - if: runner.os == 'Windows'
        run: |
          compilers=("/c/Program Files (x86)/Windows Kits/10/bin"/10.*/x64/dxc.exe)
          for file in translated/*.hlsl; do "${compilers[-1]}" -T cs_6_0 -E main -HV 2018 -Fo shader.dxil "$file"; done
      - if: runner.os == 'macOS'
        run: for file in translated/*.metal; do xcrun metal -c "$file" -o shader.air; done

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: scripts/check-packages
      - run: rustup target add wasm32-unknown-unknown
      - run: cargo check --locked -p descant-bench --no-default-features --target wasm32-unknown-unknown
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/check-portability shaders workflow
