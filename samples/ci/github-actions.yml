# Copy to .github/workflows/profile.yml, with profile-gate.sh and your benchmarks.txt in ci/.
# Hosted runners differ in speed, so the baseline is built and measured in the same job.
name: profile
on: pull_request
permissions:
  contents: read

jobs:
  profile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      # Set the repository variable FLAMEPIPE_REPOSITORY to the OWNER/NAME that you take flamepipe from.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.FLAMEPIPE_REPOSITORY }}
          path: flamepipe
      - name: Build flamepipe
        run: |
          flamepipe/.ci/packages install build
          make -C flamepipe -j"$(nproc)"
      - name: Build both versions
        run: make -C base && make
      - name: Measure the base
        working-directory: base
        run: PATH=$GITHUB_WORKSPACE/flamepipe/build/bin:$PATH PROFILES=../baseline GITHUB_STEP_SUMMARY='' ../ci/profile-gate.sh ../ci/benchmarks.txt --quiet
      - name: Measure the change and compare
        run: PATH=$GITHUB_WORKSPACE/flamepipe/build/bin:$PATH ci/profile-gate.sh ci/benchmarks.txt
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: profile-report
          path: profile-report
