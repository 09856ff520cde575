apiVersion: v2
name: greeter
version: 6.1.0
appVersion: 6.1.0
