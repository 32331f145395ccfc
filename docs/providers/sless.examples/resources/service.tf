# catalog/handler.js has `exports.handle`.
resource "sless_service" "catalog" {
  name       = "catalog"
  runtime    = "nodejs22"
  source_dir = "${path.module}/catalog"
  memory_mb  = 256
}

output "catalog_url" {
  value = sless_service.catalog.url
}
