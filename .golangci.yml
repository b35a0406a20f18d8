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
    # Imports run one way: cmd -> proxy -> {sanitize, compaction, diagnostics} -> shared internal packages -> responses.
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
            - github.com/turnmend/turnmend/compaction/internal/cut
            - github.com/turnmend/turnmend/diagnostics/rejection
            - github.com/turnmend/turnmend/internal/apierror
            - github.com/turnmend/turnmend/internal/chat/thought
            - github.com/turnmend/turnmend/internal/keyring
            - github.com/turnmend/turnmend/internal/schema
            - github.com/turnmend/turnmend/internal/toolmap
            - github.com/turnmend/turnmend/internal/vocabulary
            - github.com/turnmend/turnmend/internal/window
            - github.com/turnmend/turnmend/responses
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: sanitize, compaction and diagnostics stand on responses and a few shared packages
        rejection:
          files: ["**/diagnostics/rejection/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/turnmend/turnmend/diagnostics/rejection
            - github.com/turnmend/turnmend/internal/vocabulary
            - github.com/turnmend/turnmend/responses
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: rejection reads an error, and knows nothing of what is done about it
        cut:
          files: ["**/compaction/internal/cut/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/turnmend/turnmend/responses
            - github.com/turnmend/turnmend/internal/chat/thought
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: cut is pure, with no store, clock or job
        shared:
          files: ["**/internal/apierror/*.go", "**/internal/keyring/*.go", "**/internal/schema/*.go", "**/internal/toolmap/*.go", "**/internal/vocabulary/*.go", "**/internal/window/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/turnmend/turnmend/diagnostics/rejection
            - github.com/turnmend/turnmend/internal/apierror
            - github.com/turnmend/turnmend/internal/vocabulary
            - github.com/turnmend/turnmend/responses
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: these packages lie below sanitize, compaction and diagnostics
        transport:
          files: ["**/proxy/internal/transport/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/turnmend/turnmend/internal/apierror
            - github.com/turnmend/turnmend/internal/hosts
          deny:
            - pkg: github.com/turnmend/turnmend
              desc: transport moves bytes, and knows no protocol
        provider:
          files: ["**/proxy/internal/provider/*.go", "!$test"]
          deny:
            - pkg: github.com/turnmend/turnmend/compaction
              desc: provider makes one send, and decides nothing about the next
            - pkg: github.com/turnmend/turnmend/proxy/internal/heal
              desc: provider makes one send, and decides nothing about the next
            - pkg: github.com/turnmend/turnmend/proxy/internal/kept
              desc: provider makes one send, and decides nothing about the next
            - pkg: github.com/turnmend/turnmend/proxy/internal/lessons
              desc: provider makes one send, and decides nothing about the next
            - pkg: github.com/turnmend/turnmend/proxy/internal/websocket
              desc: provider makes one send, and decides nothing about the next
        healing:
          files: ["**/proxy/internal/heal/*.go", "**/proxy/internal/lessons/*.go", "!$test"]
          deny:
            - pkg: github.com/turnmend/turnmend/proxy/internal/provider
              desc: heal and lessons send nothing
            - pkg: github.com/turnmend/turnmend/proxy/internal/reply
              desc: heal and lessons send nothing
            - pkg: github.com/turnmend/turnmend/proxy/internal/transport
              desc: heal and lessons send nothing
            - pkg: github.com/turnmend/turnmend/proxy/internal/websocket
              desc: heal and lessons send nothing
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
          files: ["!**/proxy/internal/transport/*.go"]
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
