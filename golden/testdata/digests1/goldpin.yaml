targets:
  workloads: {workload: workloads.yaml}
  plain: {files: [plain.yaml]}
  twins: {files: [twins.yaml]}
golden: {store: digests}
