version: "2"
run:
  build-tags: [e2e, soak]
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled]
    # Imports run one way: cmd -> proxy -> {sanitize, compaction, diagnostics} -> responses.
    depguard:
      rules:
        wire:
          files: ["**/responses/*.go", "!$test"]
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: responses is the bottom layer
        libraries:
          files: ["**/sanitize/*.go", "**/compaction/*.go", "**/diagnostics/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/turnmend/turnmend/responses
            - github.com/turnmend/turnmend/internal/activity
            - github.com/turnmend/turnmend/internal/complaint
            - github.com/turnmend/turnmend/internal/edit
            - github.com/turnmend/turnmend/internal/faults
            - github.com/turnmend/turnmend/internal/keyring
            - github.com/turnmend/turnmend/internal/schema
            - github.com/turnmend/turnmend/internal/tools
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: sanitize, compaction and diagnostics stand on responses and a few leaf packages
        store:
          files: ["**/store/*.go", "!**/internal/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/turnmend/turnmend/compaction
            - github.com/turnmend/turnmend/internal/store
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: store only opens internal/store as a compaction.Store
        server:
          files: ["!**/internal/relay/*.go"]
          deny:
            - pkg: github.com/valyala/fasthttp
              desc: HTTP mechanics stay in proxy/internal/transport
        flags:
          files: ["!**/cmd/**", "!$test"]
          deny:
            - pkg: github.com/alecthomas/kong
              desc: only cmd knows about flags
            - pkg: go.yaml.in/yaml
              desc: only cmd knows about YAML
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
