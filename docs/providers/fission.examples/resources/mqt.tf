# Only on a cluster, with a kubeconfig: a tenant may not set metadata.
resource "fission_mqt" "orders" {
  name        = "orders"
  function    = fission_function.orders.name
  mq_type     = "kafka"
  topic       = "orders"
  error_topic = "orders-failed"
  max_retries = 3

  metadata = {
    bootstrapServers = "kafka.kafka.svc:9092"
    consumerGroup    = "orders"
    topic            = "orders"
  }
}
