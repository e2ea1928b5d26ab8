apiVersion: v2
name: outply
description: One outply run, with a learner, actors and evaluators
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.26.0-0"
