# What the learner of compose.yaml reserves, for each value of DEVICE.
services:
  cpu: {}
  cuda:
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
