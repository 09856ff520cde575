#!/bin/sh
# Stands for any generator whose output holds something computed from the version.
set -eu
version=$(sed -n 's/.*"version": "\(.*\)".*/\1/p' package.json)
namespace=mail
digest=$(echo "$version $namespace" | cksum | cut -d' ' -f1)
cat <<END
apiVersion: v1
kind: ConfigMap
metadata:
  name: context
  namespace: $namespace
data:
  digest: "$digest"
END
