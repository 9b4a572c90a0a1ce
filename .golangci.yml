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
    # Imports point one way, as docs/contributing/architecture.md shows. A package name covers everything below it, unless it ends in $.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/internal/base
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: small tools know nothing of tsute
        shardfmt:
          files: ["**/shardfmt/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/internal/engine/docset$
            - github.com/tsute-search/tsute/internal/engine/geo$
            - github.com/tsute-search/tsute/internal/engine/schema$
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: byte layouts know nothing of stores or queries
            - pkg: github.com/aws
              desc: byte layouts know nothing of stores
            - pkg: net/http
              desc: byte layouts know nothing of HTTP
        storage:
          files: ["**/internal/storage/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/internal/base
            - github.com/tsute-search/tsute/internal/engine/schema$
            - github.com/tsute-search/tsute/internal/engine/search$
            - github.com/tsute-search/tsute/internal/storage
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: storage knows manifests and blobs, and nothing of who reads or writes them
        engine:
          files: ["**/internal/engine/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/wasm$
            - github.com/tsute-search/tsute/internal/base
            - github.com/tsute-search/tsute/internal/engine
            - github.com/tsute-search/tsute/internal/storage/catalog$
            - github.com/tsute-search/tsute/internal/storage/store$
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: the engine reaches blobs and scorers through interfaces
            - pkg: github.com/aws
              desc: the engine runs anywhere
            - pkg: github.com/tetratelabs/wazero
              desc: the engine runs anywhere
        searcher:
          files: ["**/internal/engine/searcher/**"]
          deny:
            - pkg: github.com/tsute-search/tsute/internal/engine/merger
              desc: the merger calls searchers, never the reverse
        ingest:
          files: ["**/internal/ingest/**", "!**/internal/ingest/follow/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/internal/base
            - github.com/tsute-search/tsute/internal/engine
            - github.com/tsute-search/tsute/internal/ingest
            - github.com/tsute-search/tsute/internal/storage
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: the builder reads through ingest, and only follow calls the builder
        jobs:
          files: ["**/internal/jobs/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/internal/base
            - github.com/tsute-search/tsute/internal/engine/schema$
            - github.com/tsute-search/tsute/internal/ingest
            - github.com/tsute-search/tsute/internal/jobs
            - github.com/tsute-search/tsute/internal/storage
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: jobs run whatever work they are given
        builder:
          files: ["${base-path}/builder/**", "**/internal/ingest/follow/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/builder
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/wasm
            - github.com/tsute-search/tsute/internal/base
            - github.com/tsute-search/tsute/internal/engine
            - github.com/tsute-search/tsute/internal/ingest
            - github.com/tsute-search/tsute/internal/jobs/job$
            - github.com/tsute-search/tsute/internal/storage
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: writing knows nothing of servers or commands
        server:
          files: ["**/internal/server/**"]
          list-mode: lax
          allow:
            - github.com/tsute-search/tsute/shardfmt
            - github.com/tsute-search/tsute/wasm$
            - github.com/tsute-search/tsute/web
            - github.com/tsute-search/tsute/internal/base
            - github.com/tsute-search/tsute/internal/engine
            - github.com/tsute-search/tsute/internal/server
            - github.com/tsute-search/tsute/internal/storage
          deny:
            - pkg: github.com/tsute-search/tsute
              desc: serving links no build code and no input reader
        merger:
          files: ["${base-path}/builder/**", "**/internal/server/**", "**/functions/internal/buildfunc/**", "**/functions/internal/gateway/**"]
          deny:
            - pkg: github.com/tsute-search/tsute/internal/engine/merger
              desc: the builder function must not link the merger
        testkit:
          files: ["$all", "!**/internal/testkit/**", "!${base-path}/bench/**"]
          deny:
            - pkg: github.com/tsute-search/tsute/internal/testkit
              desc: only tests and benchmarks use the test kit
        oracle:
          files: ["**/internal/testkit/plainscan/**"]
          deny:
            - pkg: github.com/tsute-search/tsute/internal/engine/query
              desc: the plain scan shares no parser with the engine
        metrics:
          files: ["$all", "!**/internal/server/metrics/**", "!**/cmd/tsute/**"]
          deny:
            - pkg: github.com/prometheus
              desc: only serve links Prometheus
            - pkg: github.com/tsute-search/tsute/internal/server/metrics
              desc: only serve links Prometheus
        step-functions:
          files: ["$all", "!**/internal/jobs/stepfunctions/**", "!**/cmd/tsute/**"]
          deny:
            - pkg: github.com/aws/aws-sdk-go-v2/service/sfn
              desc: only the command line starts executions, and the functions stay small
            - pkg: github.com/tsute-search/tsute/internal/jobs/stepfunctions
              desc: only the command line starts executions, and the functions stay small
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
