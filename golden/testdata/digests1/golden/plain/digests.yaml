# goldpin digests, format 1. Written by `goldpin update`.
clusterrole-rbac.authorization.k8s.io_system-viewer_8d4e966b92:
  digest: sha256:81f5bd9280a375f963adeb2b5a5ec1f470d65e359d3d8e4c6c799bd13cc7dc5f
  object: ClusterRole system:Viewer
configmap_spellings:
  digest: sha256:54913ca4adb8fa33d752e3fe9ccdc9193bd4c08897602edb75b4159138e72db2
  object: ConfigMap spellings
document_plain.yaml_overview:
  digest: sha256:8df7a745529d6055c503e22c36a5fc347ec5ffe9562a6e609e1760840952c956
  object: document plain.yaml
secret_default_db:
  digest: sha256:aac4481a2b582f1011f371801232cf2a0d3631667bbe8790cdf6d9aa9690b41d
  object: Secret default/db
