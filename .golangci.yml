version: "2"

run:
  build-tags: [upstream, e2e, agents, linkerd, arc, vcluster, outside]
  relative-path-mode: gomod
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forcetypeassert
    - gocritic
    - gosec
    - misspell
    - nilerr
    - nilnil
    - noctx
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    gosec:
      # Reading the paths and running the programs that the user names is the
      # job, and what is written is meant to be committed.
      excludes: [G204, G301, G304, G306, G702, G703]
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (*os.File).Close]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        root-and-need:
          list-mode: lax
          files: ["${base-path}/*.go", "${base-path}/need/*.go", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        cni:
          list-mode: lax
          files: ["${base-path}/cni/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/need$
            - github.com/corbel-sdk/corbel/cni$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        mesh:
          list-mode: lax
          files: ["${base-path}/mesh/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/need$
            - github.com/corbel-sdk/corbel/mesh$
            - github.com/corbel-sdk/corbel/gateway$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        gateway:
          list-mode: lax
          files: ["${base-path}/gateway/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/need$
            - github.com/corbel-sdk/corbel/gateway$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        kernel:
          list-mode: lax
          files: ["${base-path}/kernel/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/need$
            - github.com/corbel-sdk/corbel/kernel$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        storage:
          list-mode: lax
          files: ["${base-path}/storage/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/need$
            - github.com/corbel-sdk/corbel/storage$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        fleet:
          list-mode: lax
          files: ["${base-path}/fleet/**", "!${base-path}/fleet/access/**", "!${base-path}/fleet/rollout/**", "!$test"]
          deny:
            - {pkg: github.com/corbel-sdk/corbel/check, desc: not in the import table of docs/architecture.md}
            - {pkg: github.com/corbel-sdk/corbel/deploy, desc: not in the import table of docs/architecture.md}
            - {pkg: github.com/corbel-sdk/corbel/explain, desc: not in the import table of docs/architecture.md}
            - {pkg: github.com/corbel-sdk/corbel/manifest, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        manifest:
          list-mode: lax
          files: ["${base-path}/manifest/*.go", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
            - {pkg: k8s.io/client-go, desc: would link the clients}
            - {pkg: sigs.k8s.io/controller-runtime, desc: would link the clients}
        check:
          list-mode: lax
          files: ["${base-path}/check/**", "${base-path}/explain/**", "${base-path}/internal/model/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/check/
            - github.com/corbel-sdk/corbel/explain$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
            - {pkg: helm.sh/, desc: would link Helm}
        deploy:
          list-mode: lax
          files: ["${base-path}/deploy/**", "!$test"]
          allow:
            - github.com/corbel-sdk/corbel/internal/
            - github.com/corbel-sdk/corbel/check$
            - github.com/corbel-sdk/corbel/check/rule$
          deny:
            - {pkg: github.com/corbel-sdk/corbel/, desc: not in the import table of docs/architecture.md}
        programs:
          list-mode: lax
          files: ["$all"]
          deny:
            - {pkg: github.com/cilium/cilium, desc: a program that the suites run and never a library}
            - {pkg: istio.io/istio, desc: a program that the suites run and never a library}
            - {pkg: github.com/envoyproxy/gateway, desc: a program that the suites run and never a library}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/corbel-sdk/corbel]
