# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    goldpin/context-digest: sha256:0dc551ff8a039dc0e4e23ce99c0909e7141817893ba2a1df81d4247b594a892d
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: cronjob
    app.kubernetes.io/instance: report
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: report
  name: report
  namespace: default
spec:
  jobTemplate:
    metadata:
      labels:
        app.kubernetes.io/component: cronjob
        app.kubernetes.io/instance: report
        app.kubernetes.io/managed-by: goldpin
        app.kubernetes.io/name: report
    spec:
      template:
        metadata:
          labels:
            app.kubernetes.io/component: cronjob
            app.kubernetes.io/instance: report
            app.kubernetes.io/managed-by: goldpin
            app.kubernetes.io/name: report
        spec:
          containers:
            - image: ghcr.io/acme/report:1.0.0
              name: report
              volumeMounts:
                - mountPath: /out
                  name: claim-71f4b47403
                - mountPath: /templates
                  name: claim-71f4b47403
                  readOnly: true
                  subPath: templates
          restartPolicy: Never
          volumes:
            - name: claim-71f4b47403
              persistentVolumeClaim:
                claimName: reports.acme.example
      ttlSecondsAfterFinished: 7200
  schedule: 0 3 * * *
