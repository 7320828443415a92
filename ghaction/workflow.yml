# Written by `git jin ci init`, and yours to edit.
name: git jin

on:
  pull_request:
  push:
    branches: [<<printf "%q" .Branch>>]
  workflow_dispatch:
<<- if .SIS>>
  # Publishes what people have typed on the hosted desk, and releases it.
  schedule:
    - cron: "17 3 * * *"
<<- end>>

permissions: {}

# A push to a pull request cancels its older run. Each commit on a branch gets a run of its own.
concurrency:
  group: git-jin-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
<<- template "steps" .>>

  release:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
<<- template "steps" .>>
<<- if .SIS>>
          sis: ${{ github.event_name == 'schedule' && secrets.JIN_SIS || '' }}
<<- end>>
<<- if .Bucket>>
        # Only this job has the store's keys, and a pull request's does not.
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ENDPOINT_URL: ${{ vars.AWS_ENDPOINT_URL }}
<<- end>>

<<- define "steps">>
      - uses: actions/checkout@v7
        with:
<<- with .Path>>
          path: <<.>>
<<- end>>
          fetch-depth: 0
          persist-credentials: false
<<- range .Upstreams>>
      # A seam reads this repository. A pull request from a fork or Dependabot has no secret for it.
      - uses: actions/checkout@v7
        if: >-
          github.event_name != 'pull_request' ||
          github.event.pull_request.head.repo.full_name == github.repository &&
          github.actor != 'dependabot[bot]' && github.event.pull_request.user.login != 'dependabot[bot]'
        with:
          repository: <<.Repository>>
          token: ${{ secrets.SEAM_TOKEN || github.token }}
          path: <<printf "%q" .Path>>
          fetch-depth: 0
          lfs: true
          persist-credentials: false
<<- end>>
      - uses: <<.Uses>>
        with:
<<- with .Path>>
          path: <<.>>
<<- end>>
          dlz-repository: <<.DLZ>>
          dlz-token: ${{ secrets.DLZ_TOKEN }}
<<- with .Store>>
          store: <<printf "%q" .>>
<<- end>>
<<- end>>
