apiVersion: v2
name: web-cache
version: 2.0.0
