# Lints a merge request against this branch, which would otherwise have no pipeline to succeed.
lint-lessons:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
%INSTALL%
  script:
    - git lessons lint --ledger HEAD
