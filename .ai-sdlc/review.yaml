# No model is named here: set REVIEW_MODEL to review with one.
version: 1

fail_on: P1

# Sample patches hold faults on purpose.
exclude:
  - "**/testdata/**/*.diff"
  - "**/testdata/fuzz/"

# An unchecked error is how a failed review turns into a pass.
suppressions:
  forbid: [errcheck]

verify: go vet ./... && go test ./...
