apiVersion: v2
name: horolog
description: A clustered scheduler server with Quartz's model
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
