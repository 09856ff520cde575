# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
kind: Secret
metadata:
  name: misplaced
  stringData:
    password: hunter2
stringdata:
  empty: ""
  password: hunter2
