name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, browser: google-chrome }
          - { os: macos-15, browser: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome }
    runs-on: ${{ matrix.os }}
    env:
      CHROME_PATH: ${{ matrix.browser }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run test:long
      - run: npm run test:sweep

  # Clippy does not notice every use of something newer than `rust-version`.
  oldest-rust:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].rust_version')
          rustup toolchain install "$version" --profile minimal
          cargo "+$version" check --locked --all-targets

  # Each binary is built, then installed from its tarball and made to launch on its own system.
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, os: ubuntu-24.04, image: "almalinux:9" }
          - { platform: linux-arm64-gnu, os: ubuntu-24.04-arm, image: "almalinux:9" }
          - { platform: linux-x64-musl, os: ubuntu-24.04, image: "node:20-alpine" }
          - { platform: linux-arm64-musl, os: ubuntu-24.04-arm, image: "node:20-alpine" }
          - { platform: darwin-x64, os: macos-15-intel }
          - { platform: darwin-arm64, os: macos-15 }
    runs-on: ${{ matrix.os }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - run: rustup target add "$(jq -r .rustTarget "npm/$PLATFORM/package.json")"
      - run: npm run dist -- "$PLATFORM"
      - if: matrix.image
        env:
          IMAGE: ${{ matrix.image }}
        run: docker run --rm -v "$PWD:/src:ro" "$IMAGE" sh /src/.github/smoke.sh /src/dist
      - if: ${{ !matrix.image }}
        run: sh .github/smoke.sh "$PWD/dist"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: dist/*-${{ matrix.platform }}-*.tgz

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, oldest-rust, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      # A new trusted publisher may only stage, which needs this npm.
      - run: npm install --global "npm@^11.15.0"
      - run: test "v$(jq -r .version package.json)" = "$GITHUB_REF_NAME"
      - uses: actions/download-artifact@v7
        with:
          path: platforms
          merge-multiple: true
      - run: node scripts/publish.js --stage platforms/*.tgz
