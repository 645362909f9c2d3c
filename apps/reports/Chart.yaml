apiVersion: v2
name: reports
version: 1.2.0
