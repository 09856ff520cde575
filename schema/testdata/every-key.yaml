targets:
  provisioner: {workload: deploy/provisioner.yaml}
  app:
    helm: charts/app
    values: [ci/prod.yaml]
    valuesInline: {replicas: 2}
    release: app
    namespace: apps
    kubeVersion: "1.30"
    apiVersions: [monitoring.coreos.com/v1]
  prod: {kustomize: overlays/prod}
  crds: {files: ["config/crd/*.yaml"]}
  own: {exec: [node, render.js], timeout: 30s}
golden:
  dir: golden
  store: files
  ignore:
    - {kind: Deployment, path: 'metadata.annotations["acme.io/built-at"]'}
version:
  - {files: [package.json], path: version}
  - {files: [version.go], match: 'VERSION = "{version}"'}
release:
  tag: "v{version}"
  changelog: false
  paths: [src]
  by: goldpin
  stopAfter: follow-ups
  publish: oci://ghcr.io/acme/charts
  signoff: false
  floatingTags: [major]
  prerelease: rc
  branches: ["release/*"]
  retract: [{version: 1.0.2, why: it drops your replicas}]
pins:
  - key: schema-version
  - uses: acme/platform
  - {chart: platform, repository: "oci://ghcr.io/acme/charts"}
downstream:
  - acme/mail-provisioner
  - {dir: ../billing}
  - {org: acme, topic: platform-consumer, draft: true, except: [acme/sandbox]}
  - {repo: acme/fleet, env: prod, files: ["clusters/prod/**"], wave: 2, automerge: false}
followUps:
  labels: [platform]
  reviewers: [acme/sre]
  preview: true
  automerge: restart
  trustRelease: false
  mergeMethod: squash
  requireChecks: true
  settle: 5m
  soak: 24h
impact:
  rules:
    - {kind: Database.acme.io, path: spec.engine, action: replace, why: the operator cannot change engines}
