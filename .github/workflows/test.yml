name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container:
      # The expected compiler messages are Rust 1.95's, and the reference times are those of
      # Debian 12's SimGrid.
      image: rust:1.95-bookworm
      # The tests of several hosts and of a full disk create namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      # It calls scripts/test, then the linters.
      - run: .ci/run

  oldest-rust-and-other-systems:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      RUSTUP_TOOLCHAIN: "1.89"
      TARGETS: aarch64-unknown-linux-gnu aarch64-apple-darwin x86_64-pc-windows-msvc
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: xargs rustup target add <<<"$TARGETS"
      - run: scripts/check-builds
      - run: xargs scripts/check-builds <<<"$TARGETS"
