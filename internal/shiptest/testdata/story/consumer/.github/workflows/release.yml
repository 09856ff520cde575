on: push
jobs:
  deploy:
    uses: acme/platform/.github/workflows/deploy.yml@main
    with:
      schema-version: 0.17.0
