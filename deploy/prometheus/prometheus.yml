global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: outply-learner
    scheme: https
    # `outply certificate` makes this file from the token.
    tls_config: &tls {ca_file: /etc/outply/outply.crt, server_name: outply}
    authorization: &token {credentials_file: /run/secrets/token}
    static_configs: [{targets: ["learner:7401"]}]
  - job_name: outply-actor
    scheme: https
    tls_config: *tls
    authorization: *token
    dns_sd_configs: [{names: [actor], type: A, port: 7401}]
  - job_name: outply-evaluator
    scheme: https
    tls_config: *tls
    authorization: *token
    dns_sd_configs: [{names: [evaluator], type: A, port: 7401}]
