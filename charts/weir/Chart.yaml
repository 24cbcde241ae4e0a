apiVersion: v2
name: weir
description: A Kubernetes operator for stateful stream jobs
type: application
version: 0.1.0
appVersion: dev
# The operator's admission policy is a v1 API from 1.30 on.
kubeVersion: ">=1.30.0-0"
