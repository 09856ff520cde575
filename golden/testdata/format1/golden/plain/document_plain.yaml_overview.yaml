# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
panels:
  - huge: 1.0e+21
    mode: 493
    nested:
      - - 1
        - 2
      - {}
    ratio: 0.5
    schemaVersion: 2
uid: overview
