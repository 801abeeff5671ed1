version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (*os.File).Close
        - (net.Listener).Close
        - (net.Conn).Close
        - (*io.PipeReader).Close
        - (*io.PipeWriter).Close
        - (*github.com/reasoning/reasoning/tools/mcp.Server).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 120
      tab-width: 4
    testifylint:
      disable: [float-compare, require-error]
  exclusions:
    rules:
      # The limit holds for the root package's source.
      - linters: [lll]
        path: /|_test\.go$
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/reasoning/reasoning]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
