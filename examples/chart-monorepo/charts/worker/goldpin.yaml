release:
  tag: "worker/v{version}"
