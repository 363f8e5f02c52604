version: "2"

run:
  tests: true
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - revive
    - unconvert
  settings:
    # What each package may not touch. The compiler keeps cmd out of pipeline/internal.
    depguard:
      rules:
        pipeline:
          files: ["**/pipeline/*.go", "!$test"]
          deny:
            - {pkg: syscall, desc: the wiring makes no system calls}
            - {pkg: golang.org/x/sys, desc: the wiring makes no system calls}
        plan:
          files: ["**/pipeline/internal/plan/**", "!$test"]
          deny:
            - {pkg: github.com/gomap/gomap/pipeline/internal/sched, desc: a plan knows nothing of the engine}
            - {pkg: github.com/gomap/gomap/pipeline/internal/driver, desc: a plan knows nothing of the engine}
            - {pkg: github.com/gomap/gomap/pipeline/internal/sink, desc: a plan knows nothing of the engine}
        source:
          files: ["**/pipeline/internal/source/**", "!$test"]
          deny:
            - {pkg: github.com/gomap/gomap/workerproc, desc: a source knows nothing of workers or results}
            - {pkg: github.com/gomap/gomap/pipeline/internal/sched, desc: a source knows nothing of workers or results}
            - {pkg: github.com/gomap/gomap/pipeline/internal/driver, desc: a source knows nothing of workers or results}
            - {pkg: github.com/gomap/gomap/pipeline/internal/sink, desc: a source knows nothing of workers or results}
        sched:
          files: ["**/pipeline/internal/sched/**", "!$test"]
          deny:
            - {pkg: os, desc: the scheduler only decides}
            - {pkg: syscall, desc: the scheduler only decides}
            - {pkg: sync, desc: the scheduler only decides}
            - {pkg: golang.org/x/sys, desc: the scheduler only decides}
            - {pkg: github.com/gomap/gomap/internal/buffer, desc: the scheduler only decides}
            - {pkg: github.com/gomap/gomap/pipeline/internal/span, desc: the scheduler only decides}
            - {pkg: github.com/gomap/gomap/pipeline/internal/driver, desc: the scheduler only decides}
        sink:
          files: ["**/pipeline/internal/sink/**", "!$test"]
          deny:
            - {pkg: github.com/gomap/gomap/workerproc, desc: a sink knows nothing of workers or input}
            - {pkg: github.com/gomap/gomap/pipeline/internal/sched, desc: a sink knows nothing of workers or input}
            - {pkg: github.com/gomap/gomap/pipeline/internal/driver, desc: a sink knows nothing of workers or input}
            - {pkg: github.com/gomap/gomap/pipeline/internal/source, desc: a sink knows nothing of workers or input}
        workerproc:
          files: ["**/workerproc/**"]
          deny:
            - {pkg: github.com/gomap/gomap/pipeline, desc: a worker knows nothing of the coordinator}
            - {pkg: github.com/gomap/gomap/cmd, desc: a worker knows nothing of the coordinator}
        hooks:
          files: ["**/hooks/*.go", "!$test"]
          allow: [$gostd, github.com/gomap/gomap/internal/startup]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the scheduler is given the time
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allow-types-before: "*testing.T,*testing.B,testing.TB"
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path-except: ^pipeline/internal/sched/
      - linters: [forbidigo]
        path: _test\.go$
      - linters: [unconvert] # its type differs on macOS
        source: \.Bsize\)

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
