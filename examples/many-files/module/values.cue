package main

values: image: {
	repository: "ghcr.io/acme/greeter"
	tag:        "6.1.0"
}
