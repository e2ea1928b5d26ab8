global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: outply-learner
    authorization: &token {credentials_file: /run/secrets/token}
    static_configs: [{targets: ["learner:7401"]}]
  - job_name: outply-actor
    authorization: *token
    dns_sd_configs: [{names: [actor], type: A, port: 7401}]
  - job_name: outply-evaluator
    authorization: *token
    dns_sd_configs: [{names: [evaluator], type: A, port: 7401}]
