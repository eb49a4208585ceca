# Copy to .github/workflows/profile.yml, and list your benchmarks in ci/benchmarks.txt (see `flamepipe gate --help`).
# Set the repository variable FLAMEPIPE_REPOSITORY to the OWNER/NAME that you take flamepipe from.
name: profile
on: pull_request
permissions:
  contents: read

jobs:
  profile:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # This is the pull request merged into its base, so the commit before it is that base.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - name: Install flamepipe
        env:
          REPOSITORY: ${{ vars.FLAMEPIPE_REPOSITORY }}
        run: |
          git clone --depth 1 "$GITHUB_SERVER_URL/$REPOSITORY" "$RUNNER_TEMP/flamepipe"
          cd "$RUNNER_TEMP/flamepipe"
          make setup
          make -j"$(nproc)"
          sudo make install
      - name: Build the base commit
        run: git worktree add --detach ../base HEAD^ && make -C ../base
      - name: Build the change
        run: make
      - name: Compare
        run: BASE_TREE=../base flamepipe gate ci/benchmarks.txt
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: profile-report
          path: profile-report
