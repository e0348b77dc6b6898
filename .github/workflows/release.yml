# A tag such as v0.1.0 publishes wheels, the agent and the C library as a release, and the apt repository on Pages.
# It needs Pages set to deploy from Actions and to allow tags, and the secret APT_SIGNING_KEY: an armoured secret key
# with no passphrase, in the environment github-pages. A tag such as v0.2.0-rc.1 is a pre-release, which stays out of apt.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { architecture: amd64, runner: ubuntu-22.04 }
          - { architecture: arm64, runner: ubuntu-22.04-arm }
    runs-on: ${{ matrix.runner }}
    env:
      ARCHITECTURE: ${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build the agent, its package and the C library
        run: |
          packaging/build
          test "$(dist/backtrail-agent --version)" = "backtrail-agent ${GITHUB_REF_NAME#v}"
      - name: Install, run and purge the package
        run: sudo packaging/check
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          manylinux: 2_28
          args: --release --out release --target-dir target/wheel
      - name: Try the wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet release/*.whl
          cd "$RUNNER_TEMP" && venv/bin/backtrail demo
      - name: Gather
        run: |
          mkdir out
          cp release/*.whl out/
          # GitHub renames a file with a ~, which SHA256SUMS would then not find.
          for deb in dist/*.deb; do cp "$deb" "out/$(basename "$deb" | tr '~' -)"; done
          cp dist/backtrail-agent "out/backtrail-agent-$ARCHITECTURE"
          tar -C dist -czf "out/libbacktrail-$ARCHITECTURE.tar.gz" include lib
      - uses: actions/upload-artifact@v4
        with:
          name: built-${{ matrix.architecture }}
          path: out

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with: { pattern: built-*, path: out, merge-multiple: true }
      - env:
          GH_TOKEN: ${{ github.token }}
          IS_EARLY: ${{ contains(github.ref_name, '-') }}
        run: |
          cp packaging/install out/
          (cd out && sha256sum -- * >../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$IS_EARLY" out/* SHA256SUMS

  apt:
    needs: release
    if: ${{ !contains(github.ref_name, '-') }}
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      contents: read
      id-token: write
      pages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Fetch the packages of the last ten releases, so that a fleet can go back
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release list --exclude-drafts --exclude-pre-releases --limit 10 --json tagName --jq '.[].tagName' |
            xargs -n 1 gh release download --pattern '*.deb' --dir packages
      - name: Sign the repository
        env:
          APT_SIGNING_KEY: ${{ secrets.APT_SIGNING_KEY }}
        run: |
          gpg --batch --import <<<"$APT_SIGNING_KEY"
          key=$(gpg --list-secret-keys --with-colons | awk -F : '$1 == "fpr" { print $10; exit }')
          packaging/apt-repository site "$key" packages/*.deb
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4
