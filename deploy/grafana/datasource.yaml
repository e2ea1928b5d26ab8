apiVersion: 1
datasources:
  - {name: Prometheus, uid: outply, type: prometheus, access: proxy, url: "http://prometheus:9090", jsonData: {timeInterval: 5s}}
