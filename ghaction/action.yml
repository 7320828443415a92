name: git jin
description: Check and build a tenant, comment a pull request's data diff, and release the default branch's KLS.

inputs:
  path:
    description: The folder in which the AFS is checked out.
    default: .
  repository:
    description: OWNER/NAME of the AFS, where it is not the workflow's own repository.
    default: ""
  token:
    description: The token that comments, releases and pushes the journal.
    default: ${{ github.token }}
  dlz-repository:
    description: OWNER/NAME of the DLZ. Without it, the DLZ must be at the contract's dlz.path.
    default: ""
  dlz-token:
    description: A token that may read a private DLZ.
    default: ""
  dlz-ssh-key:
    description: A deploy key of the DLZ, in place of dlz-token.
    default: ""
  lfs:
    description: Whether to fetch the DLZ's files from Git LFS.
    default: "true"
  store:
    description: >-
      Where releases go in place of GitHub: s3://BUCKET/PREFIX, with the AWS_ variables in the step's env, or a folder.
    default: ""
  sis:
    description: The PostgreSQL URL of a shared SIS, as a secret. A scheduled run publishes the edits that wait there.
    default: ""
  sample-rows:
    description: Whether to show rows of released tables, and messages that can quote a cell of any table.
    default: "false"
  binary:
    description: The path of a git-jin to use. Without it, the action builds one from its own source.
    default: ""

outputs:
  kls-path:
    description: The KLS that was built, with all its tables.
    value: ${{ steps.run.outputs.kls-path }}
  digest:
    description: The content digest of the tables that the contract releases.
    value: ${{ steps.run.outputs.digest }}
  release-url:
    description: The page or the address of the commit's release, if the run was one that releases.
    value: ${{ steps.run.outputs.release-url }}

runs:
  using: composite
  steps:
    - name: Identify the source of git-jin
      id: source
      if: inputs.binary == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/.."
        list() { find go.mod go.sum afs cmd dlz ghaction hooks internal -type f | LC_ALL=C sort; }
        hash=$({ list; list | tr '\n' '\0' | xargs -0 cat; } | git hash-object --stdin)
        {
          echo "key=git-jin-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$hash"
          echo "go-mod=$PWD/go.mod"
        } >> "$GITHUB_OUTPUT"

    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/git-jin
        key: ${{ steps.source.outputs.key }}

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v7
      with:
        go-version-file: ${{ steps.source.outputs.go-mod }}
        cache: false

    - name: Build git-jin
      if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/.."
        CGO_ENABLED=1 go build -o "$RUNNER_TEMP/git-jin/git-jin" ./cmd/git-jin

    # Saved now and not at the job's end, when a tenant's scripts could have replaced the binary.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/git-jin
        key: ${{ steps.source.outputs.key }}

    # The whole history, since a diff needs the deliveries of an older commit.
    - name: Check out the DLZ
      id: dlz
      if: >-
        inputs.dlz-repository != '' && github.event_name != 'pull_request_target' &&
        (github.event_name != 'pull_request' ||
        github.event.pull_request.head.repo.full_name == github.repository &&
        github.actor != 'dependabot[bot]' && github.event.pull_request.user.login != 'dependabot[bot]')
      uses: actions/checkout@v7
      with:
        repository: ${{ inputs.dlz-repository }}
        token: ${{ inputs.dlz-token || inputs.token }}
        ssh-key: ${{ inputs.dlz-ssh-key }}
        path: .jin-dlz
        fetch-depth: 0
        lfs: ${{ inputs.lfs }}
        persist-credentials: false

    - name: git jin ci run
      id: run
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        JIN_AFS: ${{ inputs.path }}
        JIN_BINARY: ${{ inputs.binary }}
        JIN_DLZ_CHECKOUT: ${{ steps.dlz.outcome }}
        JIN_INPUT_SIS: ${{ inputs.sis }}
        JIN_INPUT_STORE: ${{ inputs.store }}
        JIN_REPOSITORY: ${{ inputs.repository }}
        JIN_SAMPLE_ROWS: ${{ inputs.sample-rows }}
      run: |
        binary=$(command -v -- "${JIN_BINARY:-$RUNNER_TEMP/git-jin/git-jin}") || {
          echo "::error::the input binary names no program"
          exit 1
        }
        [[ $binary == /* ]] || binary=$PWD/$binary
        dirname "$binary" >> "${GITHUB_PATH:-/dev/null}"
        cd -- "${JIN_AFS:-.}"
        if [[ $JIN_DLZ_CHECKOUT == success ]]; then git config jin.dlz "$GITHUB_WORKSPACE/.jin-dlz"; fi
        if [[ -n $JIN_INPUT_SIS ]]; then export JIN_SIS=$JIN_INPUT_SIS; fi
        unset JIN_INPUT_SIS
        if [[ -n $JIN_INPUT_STORE ]]; then export JIN_STORE=$JIN_INPUT_STORE; fi
        # With exec, no shell stays behind that has the token in its environment.
        exec "$binary" ci run --repository="$JIN_REPOSITORY" --sample-rows="${JIN_SAMPLE_ROWS:-false}"
