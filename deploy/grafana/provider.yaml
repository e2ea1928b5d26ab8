apiVersion: 1
providers:
  - {name: outply, type: file, options: {path: /etc/outply}}
