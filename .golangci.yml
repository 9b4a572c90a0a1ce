version: "2"

run:
  build-tags: [terraform, e2e, dist]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point one way. A package name denies everything below it, unless it ends in $.
    depguard:
      rules:
        libraries:
          files: ["**/internal/**"]
          deny:
            - pkg: github.com/tsute-search/tsute$
              desc: the root package wraps the others
            - pkg: github.com/tsute-search/tsute/builder
              desc: the public builder wraps the indexer
            - pkg: github.com/tsute-search/tsute/cmd
              desc: commands wrap the libraries
        metrics:
          files: ["$all", "!**/internal/server/metrics/**", "!**/cmd/tsute/**"]
          deny:
            - pkg: github.com/prometheus
              desc: only serve links Prometheus
            - pkg: github.com/tsute-search/tsute/internal/server/metrics
              desc: only serve links Prometheus
        step-functions:
          files: ["$all", "!**/cmd/tsute/**", "!**/internal/jobs/stepfunctions/**"]
          deny:
            - pkg: github.com/aws/aws-sdk-go-v2/service/sfn
              desc: only the command line starts executions, and the functions stay small
            - pkg: github.com/tsute-search/tsute/internal/jobs/stepfunctions
              desc: only the command line starts executions, and the functions stay small
        shardfmt:
          files: ["**/shardfmt/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/internal/engine/docset$
            - github.com/tsute-search/tsute/internal/engine/fold$
            - github.com/tsute-search/tsute/internal/engine/schema$
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: byte layouts know nothing of stores, HTTP or queries
            - pkg: github.com/aws
              desc: byte layouts know nothing of stores
            - pkg: net/http
              desc: byte layouts know nothing of HTTP
        searcher:
          files: ["**/internal/engine/searcher/**"]
          deny:
            - pkg: github.com/tsute-search/tsute/internal/engine/merger
              desc: the merger calls searchers, never the reverse
        query-path:
          files: ["**/internal/engine/searcher/**", "**/internal/engine/merger/**"]
          deny:
            - pkg: github.com/tsute-search/tsute/internal/server/api
              desc: the API calls the merger, never the reverse
            - pkg: github.com/tsute-search/tsute/builder/indexer
              desc: answering a query links no build code
            - pkg: github.com/tsute-search/tsute/internal/ingest/source
              desc: answering a query links no input reader
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests build the indexes that they search.
      - path: _test\.go$
        linters: [depguard]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tsute-search/tsute]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
