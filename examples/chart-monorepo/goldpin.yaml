components: ["charts/*"]
