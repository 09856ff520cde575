Affinities:
  - Weight: 50
AllAtOnce: false
Constraints:
  - {}
Datacenters:
  - "*"
ID: shop
Multiregion:
  Regions:
    - Count: 1
  Strategy:
    MaxParallel: 0
Name: shop
Namespace: prod
NodePool: default
ParameterizedJob:
  Payload: optional
Periodic:
  Enabled: true
  ProhibitOverlap: false
  SpecType: cron
  TimeZone: UTC
Priority: 50
Region: global
Spreads:
  - SpreadTarget:
      - {}
    Weight: 50
Stop: false
TaskGroups:
  - Consul:
      Cluster: default
    Count: 1
    Disconnect:
      Reconcile: best_score
      Replace: true
    EphemeralDisk:
      Migrate: false
      SizeMB: 300
      Sticky: false
    Migrate:
      HealthCheck: checks
      HealthyDeadline: 5m0s
      MaxParallel: 1
      MinHealthyTime: 10s
    Name: web
    Networks:
      - CNI: {}
        DNS: {}
        DynamicPorts:
          - HostNetwork: default
            Label: a
        ReservedPorts:
          - HostNetwork: default
            Label: b
            Value: 80
    ReschedulePolicy:
      Attempts: 0
      Delay: 30s
      DelayFunction: exponential
      Interval: 0s
      MaxDelay: 1h0m0s
      Unlimited: true
    RestartPolicy:
      Attempts: 2
      Delay: 15s
      Interval: 30m0s
      Mode: fail
      RenderTemplates: false
    Scaling:
      Enabled: true
      Min: 1
      Type: horizontal
    Services:
      - AddressMode: auto
        Checks:
          - CheckRestart:
              Grace: 1s
            Name: "service: \"shop-web\" check"
            OnUpdate: require_healthy
        Cluster: default
        Identity: {}
        Name: shop-web
        OnUpdate: require_healthy
        Provider: consul
        Weights:
          Passing: 1
          Warning: 1
      - AddressMode: auto
        Cluster: default
        Connect:
          Gateway:
            Ingress:
              Listeners:
                - Protocol: tcp
                  Services:
                    - {}
              TLS: {}
            Mesh: {}
            Proxy:
              ConnectTimeout: 5s
            Terminating:
              Services:
                - {}
          SidecarService:
            Proxy:
              Expose:
                Paths:
                  - {}
              TransparentProxy: {}
              Upstreams:
                - MeshGateway: {}
          SidecarTask:
            KillTimeout: 5s
            LogConfig:
              Disabled: false
              MaxFileSizeMB: 10
              MaxFiles: 10
            Resources:
              CPU: 100
              Cores: 0
              MemoryMB: 300
            ShutdownDelay: 0s
        Name: shop-proxy
        OnUpdate: require_healthy
        Provider: consul
    Tasks:
      - Actions:
          - {}
        Artifacts:
          - GetterInsecure: false
            GetterMode: any
            GetterSource: https://example.com/a
            RelativeDest: local/
        CSIPluginConfig:
          HealthTimeout: 30s
          MountDir: /csi
          StagePublishBaseDir: /local/csi
        Config:
          args: []
          labels:
            - a: b
          "on": false
          ratio: 0.5
        Consul:
          Cluster: default
        DispatchPayload: {}
        Env:
          A: ""
        Identities:
          - Name: b
        Identity:
          Audience:
            - nomadproject.io
          Env: true
          Name: default
        KillTimeout: 5s
        Lifecycle: {}
        LogConfig:
          Disabled: false
          MaxFileSizeMB: 10
          MaxFiles: 10
        Name: app
        Resources:
          CPU: 100
          Cores: 0
          Devices:
            - Count: 1
          MemoryMB: 300
          NUMA:
            Affinity: none
        RestartPolicy:
          Attempts: 2
          Delay: 15s
          Interval: 30m0s
          Mode: fail
          RenderTemplates: false
        ScalingPolicies:
          - {}
        Schedule:
          Cron: {}
        Secrets:
          - {}
        Services:
          - AddressMode: auto
            Checks:
              - CheckRestart:
                  Grace: 1s
                Name: "service: \"shop-web-app\" check"
                OnUpdate: require_healthy
            Cluster: default
            Identity: {}
            Name: shop-web-app
            OnUpdate: require_healthy
            Provider: consul
            Weights:
              Passing: 1
              Warning: 1
        Templates:
          - ChangeMode: restart
            ChangeScript:
              FailOnError: false
              RunOnFirstRender: false
              Timeout: 5s
            Envvars: false
            ErrMissingKey: false
            LeftDelim: "{{"
            Once: false
            Perms: "0644"
            RightDelim: "}}"
            Splay: 5s
            VaultGrace: 0s
            Wait: {}
          - ChangeMode: signal
            ChangeSignal: SIGHUP
            Envvars: false
            ErrMissingKey: false
            LeftDelim: "{{"
            Once: false
            Perms: "0644"
            RightDelim: "}}"
            Splay: 5s
            Uid: 0
            VaultGrace: 0s
        Vault:
          AllowTokenExpiration: false
          ChangeMode: restart
          ChangeSignal: SIGHUP
          Cluster: default
          DisableFile: false
          Env: true
        VolumeMounts:
          - PropagationMode: private
            ReadOnly: false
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
    Volumes:
      v:
        MountOptions: {}
Type: service
UI:
  Links:
    - {}
Update:
  MaxParallel: 1
  Stagger: 30s
apiVersion: nomad/v1
kind: Job
metadata:
  name: shop
  namespace: prod
