targets:
  prod: {argocd: [apps], self: ["https://git.example.com/acme/fleet"]}
