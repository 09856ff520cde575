# goldpin golden, format 3. Written by `goldpin update`; not for deploying.
apiVersion: v1
kind: Secret
metadata:
  name: misplaced
  stringData:
    password: sha256:f7fab8a9820a4b47550df6f01f566fd5111ceef65fdc1c6f27bfb302f69a2323
stringdata:
  empty: ""
  password: sha256:6c8066d06d2c1f5d2204f7a975b59a58f49e2ed1b26482e6b0cf033f34d2bf7f
