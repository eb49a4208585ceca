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
      - name: Measure and compare
        run: PATH=$PWD/flamepipe/build/bin:$PATH BASE_TREE=base ci/profile-gate.sh ci/benchmarks.txt
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: profile-report
          path: profile-report
