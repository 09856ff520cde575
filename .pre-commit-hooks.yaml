- id: goldpin-check
  name: goldpin check
  description: Fail if a golden is stale or missing.
  entry: goldpin check
  language: golang
  always_run: true
  pass_filenames: false
- id: goldpin-update
  name: goldpin update
  description: Rewrite the goldens.
  entry: goldpin update
  language: golang
  always_run: true
  pass_filenames: false
