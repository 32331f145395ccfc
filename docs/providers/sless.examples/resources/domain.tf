resource "sless_domain" "shop" {
  host     = "shop.example.com"
  function = sless_service.catalog.name
}

# Publish these two with your DNS provider's own resources.
output "dns_records" {
  value = [
    { type = "TXT", name = sless_domain.shop.txt_name, value = sless_domain.shop.txt_value },
    { type = sless_domain.shop.target_type, name = sless_domain.shop.host, value = sless_domain.shop.target },
  ]
}
