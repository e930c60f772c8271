# Publishes under whichever repository runs it, so a fork's tag makes the fork's release.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # the release and its files
      packages: write # the image and the chart
    env:
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Name the image
        run: echo "REPOSITORY=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Build the binaries, the krew manifest, the chart and the manifests
        run: make dist VERSION="$VERSION" REPOSITORY="$REPOSITORY" HOMEPAGE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Push the image
        run: >-
          docker buildx build --push --platform linux/amd64,linux/arm64
          --build-arg VERSION="$VERSION" --tag "$REPOSITORY:$VERSION"
          --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Push the chart
        run: helm push "dist/offhours-${VERSION#v}.tgz" "oci://$REPOSITORY/charts"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$VERSION" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
