apiVersion: v2
name: outfall
description: An event-sourced control plane for hosted databases' telemetry
version: 0.1.0
appVersion: 0.1.0
# The collector is a native sidecar.
kubeVersion: ">=1.29.0-0"
