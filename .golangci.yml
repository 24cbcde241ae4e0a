version: "2"

run:
  build-tags: [browser, e2e, faults, flink, iceberg, install, kafka, large, reference, stores]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/weirstream/weir]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: unreachable-code
        - name: var-naming
          arguments: [[], [], [{skip-package-name-checks: true}]]

    # The rooms, top to bottom: cmd, controllers and console, pipeline, api, table, connectors, capture,
    # stream, worker and statetool, statebackend, checkpoint, internal. Each may import only those below it, in tests too.
    depguard:
      rules:
        controllers:
          files: ["${config-path}/{controllers,console}/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/cockroachdb/pebble, desc: the operator knows nothing of Pebble}
            - {pkg: github.com/minio/minio-go, desc: the operator reads no bucket}
            - {pkg: github.com/weirstream/weir/statebackend, desc: the operator knows nothing of state}
        pipeline:
          files: ["${config-path}/pipeline/**"]
          list-mode: lax
          deny:
            - {pkg: github.com/weirstream/weir/controllers, desc: imports point down}
            - {pkg: github.com/weirstream/weir/console, desc: imports point down}
            - {pkg: k8s.io/client-go, desc: a pipeline knows no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pipeline knows no Kubernetes client}
        api:
          files: ["${config-path}/api/**"]
          list-mode: lax
          allow: [github.com/weirstream/weir/api, github.com/weirstream/weir/internal]
          deny: &other-rooms
            - {pkg: github.com/weirstream/weir, desc: imports point down the table of rooms}
        sql:
          files: ["${config-path}/sql/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/weirstream/weir/controllers, desc: imports point down}
            - {pkg: github.com/weirstream/weir/pipeline, desc: imports point down}
            - {pkg: k8s.io, desc: SQL knows nothing of Kubernetes}
        table:
          files: ["${config-path}/table/**"]
          list-mode: lax
          allow:
            - github.com/weirstream/weir/table
            - github.com/weirstream/weir/connectors
            - github.com/weirstream/weir/capture
            - github.com/weirstream/weir/stream
            - github.com/weirstream/weir/worker
            - github.com/weirstream/weir/statebackend
            - github.com/weirstream/weir/checkpoint
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        connectors:
          files: ["${config-path}/connectors/**"]
          list-mode: lax
          allow:
            - github.com/weirstream/weir/connectors
            - github.com/weirstream/weir/capture
            - github.com/weirstream/weir/stream
            - github.com/weirstream/weir/worker
            - github.com/weirstream/weir/statebackend
            - github.com/weirstream/weir/checkpoint
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        capture:
          files: ["${config-path}/capture/**", "!$test"] # its tests go through the Go API
          list-mode: lax
          allow:
            - github.com/weirstream/weir/capture
            - github.com/weirstream/weir/stream
            - github.com/weirstream/weir/worker
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        stream:
          files: ["${config-path}/stream/**", "!${config-path}/stream/**example*_test.go"]
          list-mode: lax
          allow:
            - github.com/weirstream/weir/stream
            - github.com/weirstream/weir/worker
            - github.com/weirstream/weir/statebackend
            - github.com/weirstream/weir/checkpoint
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        worker:
          files: ["${config-path}/worker/**"]
          list-mode: lax
          allow:
            - github.com/weirstream/weir/worker
            - github.com/weirstream/weir/statebackend
            - github.com/weirstream/weir/checkpoint
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        statetool:
          files: ["${config-path}/statetool/**", "!$test"] # its tests make their state with real jobs
          list-mode: lax
          allow:
            - github.com/weirstream/weir/statetool
            - github.com/weirstream/weir/statebackend
            - github.com/weirstream/weir/checkpoint
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        statebackend:
          files: ["${config-path}/statebackend/**"]
          list-mode: lax
          allow:
            - github.com/weirstream/weir/statebackend
            - github.com/weirstream/weir/checkpoint
            - github.com/weirstream/weir/internal
          deny: *other-rooms
        checkpoint:
          files: ["${config-path}/checkpoint/**"]
          list-mode: lax
          allow: [github.com/weirstream/weir/checkpoint, github.com/weirstream/weir/internal]
          deny: *other-rooms
        internal:
          files: ["${config-path}/internal/**"]
          list-mode: lax
          allow: [github.com/weirstream/weir/internal]
          deny: *other-rooms
        job-binaries:
          files:
            - "${config-path}/{table,connectors,capture,stream,worker,statetool,statebackend,checkpoint,internal}/**"
          list-mode: lax
          deny:
            - {pkg: k8s.io, desc: a job's binary links nothing of Kubernetes}
            - {pkg: sigs.k8s.io, desc: a job's binary links nothing of Kubernetes}
        engines:
          files:
            - "${config-path}/{pipeline,api,table,connectors,capture,stream,worker,statetool,checkpoint}/**"
          list-mode: lax
          deny:
            - {pkg: github.com/cockroachdb/pebble, desc: only statebackend knows Pebble}
        s3-clients:
          files:
            - "${config-path}/{pipeline,api,table,connectors,capture,stream,worker,statetool,statebackend,checkpoint}/**"
          list-mode: lax
          deny:
            - {pkg: github.com/minio/minio-go, desc: only internal/objstore knows the S3 client}
