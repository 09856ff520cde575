AllAtOnce: false
Datacenters:
  - "*"
ID: shop
Name: shop
Namespace: default
NodePool: default
Priority: 50
Region: global
Stop: false
TaskGroups:
  - Count: 1
    EphemeralDisk:
      Migrate: false
      SizeMB: 300
      Sticky: false
    Name: web
    RestartPolicy:
      Attempts: 2
      Delay: 15s
      Interval: 30m0s
      Mode: fail
      RenderTemplates: false
    Tasks:
      - Driver: docker
        KillTimeout: 5s
        LogConfig:
          Disabled: false
          MaxFileSizeMB: 10
          MaxFiles: 10
        Name: app
        Resources:
          CPU: 100
          Cores: 0
          MemoryMB: 300
        RestartPolicy:
          Attempts: 2
          Delay: 15s
          Interval: 30m0s
          Mode: fail
          RenderTemplates: false
    Update:
      AutoPromote: false
      AutoRevert: false
      Canary: 0
      HealthCheck: checks
      HealthyDeadline: 5m0s
      MaxParallel: 1
      MinHealthyTime: 10s
      ProgressDeadline: 10m0s
      Stagger: 30s
Type: system
Update:
  MaxParallel: 1
  Stagger: 30s
apiVersion: nomad/v1
kind: Job
metadata:
  name: shop
