# goldpin digests, format 1. Written by `goldpin update`.
cronjob-batch_default_report:
  digest: sha256:cb3d9dd22c1d4042987159f55799d62ee6008b372cb655ca3a146da8342ae26b
  object: CronJob default/report
deployment-apps_default_web:
  digest: sha256:e8f7eb0481cd29d7e991462b9c1a0aee685b037457a3446687ce1c14c3270082
  object: Deployment default/web
job-batch_default_migrate-52a0109b83:
  digest: sha256:e45efbfa8209b7fe23440e689735951cc24000b5156aa234dd0a1e64deefbf00
  object: Job default/migrate-52a0109b83
job-batch_default_provisioner:
  digest: sha256:3597a3a9d9ca89a3cbb00094734faccf8e345a7ae547e2505fb37faa1d64129e
  object: Job default/provisioner
service_default_db:
  digest: sha256:b9bda79299ef4f3c7fb093681c7967dd124ba16edcaad5ed83aa618bac616cfa
  object: Service default/db
service_default_web:
  digest: sha256:3d5b71708c331b4bb8523c3c5df28ad7d32d0576d1fbe61106bfd1b773aef5c3
  object: Service default/web
statefulset-apps_default_db:
  digest: sha256:c6d351c944772c072f7b8e33ec3c98647dacd12678d7b8dc790b2fa632995463
  object: StatefulSet default/db
