apiVersion: v2
name: offhours
description: Puts workloads to sleep outside working hours, by annotation.
type: application
# The controller watches autoscaling/v2. The -0 admits versions such as v1.30.2-eks-1.
kubeVersion: ">=1.23.0-0"
keywords: [schedule, scaling, cost]
# `make dist` replaces both versions with the release's.
version: 0.0.0-dev
appVersion: dev
