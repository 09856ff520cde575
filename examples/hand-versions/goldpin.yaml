components: ["charts/*"]
release: {by: external}
