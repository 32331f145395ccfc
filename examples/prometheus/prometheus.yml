global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: sless
    metrics_path: /console/api/metrics
    authorization:
      credentials_file: sless.key
    # For a service on the internet, use https and its host. Name it once, however many replicas it has.
    scheme: http
    static_configs:
      - targets: ["127.0.0.1:8090"]
