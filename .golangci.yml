version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam]
  settings:
    errcheck:
      # These change the fault in place, and return it only for chaining.
      exclude-functions:
        - (*github.com/git-jin/git-jin/internal/sys/diag.Error).At
        - (*github.com/git-jin/git-jin/internal/sys/diag.Error).WithHint
        - (*github.com/git-jin/git-jin/internal/sys/diag.Error).WithDetail
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [centre, centres]
    depguard:
      rules:
        processes:
          files:
            - "!**/internal/sys/git/**"
            - "!**/internal/ingest/script/**"
            - "!**/internal/desk/browse/child.go"
            - "!**/internal/team/tenants/make.go"
            - "!**/internal/share/report/page/pdf.go"
            - "!**/internal/sys/servertest/**"
            - "!**/internal/desk/browsertest/**"
            - "!**/bench/**"
            - "!$test"
          deny:
            - {pkg: os/exec, desc: "only the files that .golangci.yml lists start processes"}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
