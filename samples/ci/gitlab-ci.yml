# Add to .gitlab-ci.yml, and list your benchmarks in ci/benchmarks.txt (see `flamepipe gate --help`).
# Set the CI/CD variable FLAMEPIPE_URL to the Git repository that you take flamepipe from.
profile:
  image: debian:12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update && apt-get install -y git make
    - git clone --depth 1 "$FLAMEPIPE_URL" /opt/flamepipe
    - make -C /opt/flamepipe setup
    - make -C /opt/flamepipe -j"$(nproc)" install
  script:
    - git worktree add --force --detach /tmp/base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - make -C /tmp/base
    - make
    - BASE_TREE=/tmp/base flamepipe gate ci/benchmarks.txt
  artifacts:
    when: always
    expose_as: Profile report
    paths:
      - profile-report/
    reports:
      junit: profile-report/junit.xml
