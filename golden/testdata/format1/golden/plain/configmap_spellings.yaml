# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
data:
  date: "2026-01-02"
  script: |
    echo "größe"

      indented
  untidy: "trailing \n\
    space\r\n\
    \x3a:warning::text ##\x5berror]\n\
    \n"
  words: "on"
kind: ConfigMap
metadata:
  name: spellings
