targets:
  workloads: {workload: workloads.yaml}
  plain: {files: [plain.yaml]}
