apiVersion: v2
name: worker
version: 0.3.0
