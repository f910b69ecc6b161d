apiVersion: v2
name: trueforge-bridge
description: Judges each tool call of a TrueForge agent against your rules, and keeps a record that proves it.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.25.0-0'
