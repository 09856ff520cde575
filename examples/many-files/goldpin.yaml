targets:
  chart: {helm: charts/greeter}
  deploy: {kustomize: deploy}
version:
  - {files: [charts/greeter/Chart.yaml], path: appVersion}
  - {image: ghcr.io/acme/greeter, files: ["charts/**", "deploy/**"]}
  - {files: [version/version.go], match: 'Version = "{version}"'}
  - {files: [module/values.cue], match: 'tag:        "{version}"'}
release:
  tag: "{version}"
  paths: [go.mod, version, module]
