name: Release
on:
  push:
    branches: [main]
jobs:
  deploy:
    uses: acme/workflows/.github/workflows/deploy.yml@v2
    with:
      environment: production
      schema-version: 0.17.0 # the platform release to deploy with
