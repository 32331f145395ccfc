apiVersion: v2
name: sless
description: Managed functions for a small cloud, on Fission
type: application
version: 0.1.20
appVersion: 0.1.20
# For ValidatingAdmissionPolicy.
kubeVersion: ">=1.30.0-0"
