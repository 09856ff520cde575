apiVersion: v2
name: web
version: 1.4.0
dependencies:
  - name: web-cache
    version: 2.0.0
    repository: file://../web-cache
