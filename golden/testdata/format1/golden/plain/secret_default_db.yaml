# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
data:
  password: sha256:265474d81923df668d0db5eb75a8aa219b1c585ac18517cba24382564836532a
  user: sha256:3194ca54865113dbd9c68f50c311e6e693587d4bbc0ae3ccce1e30bf3d25fce7
kind: Secret
metadata:
  name: db
  namespace: default
