version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Printing to a terminal or a buffer, and closing what was only read, leave nothing to handle.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(os\.(ReadFile|Open|OpenFile|ReadDir|CopyFS)|manifest\.ReadFile|loader\.Load(Dir|File)?)$
          msg: read users' files through source.Tree or internal/boundary, which no link leads out of
        - pattern: ^os\.MkdirTemp$
          msg: use shutdown.TempDir, which an interrupt removes
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # The boundary and what it is built of, and code that reads no user's file.
      - linters: [forbidigo]
        path: _test\.go$|^internal/(boundary|atomicfile|shutdown|runner|testtool|render/rendertest|forge/githubtest)/|^internal/(manifest/limits|chartfetch/(cache|settings))\.go$|/limit_linux\.go$

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
