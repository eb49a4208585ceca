# Add to .gitlab-ci.yml, with profile-gate.sh and your benchmarks.txt in ci/.
# Shared runners differ in speed, so the baseline is built and measured in the same job.
# Set the CI/CD variable FLAMEPIPE_URL to the Git repository that you take flamepipe from.
profile:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update && apt-get install -y git
    - git clone --depth 1 "$FLAMEPIPE_URL" /opt/flamepipe
    - /opt/flamepipe/.ci/packages install build
    - make -C /opt/flamepipe -j"$(nproc)"
  script:
    - git worktree add --force --detach base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - make -C base
    - make
    - PATH=/opt/flamepipe/build/bin:$PATH BASE_TREE=base ci/profile-gate.sh ci/benchmarks.txt
  artifacts:
    when: always
    expose_as: Profile report
    paths:
      - profile-report/
    reports:
      junit: profile-report/junit.xml
