apiVersion: v2
name: api
version: 8.4.0
