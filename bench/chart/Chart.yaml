apiVersion: v2
name: database
description: A database with read replicas, a monitoring agent and backups.
version: 3.4.1
appVersion: "16.4"
