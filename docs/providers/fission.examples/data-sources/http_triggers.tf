data "fission_http_triggers" "shop" {
  labels = { team = "shop" }
}

output "shop_http_triggers" {
  value = { for item in data.fission_http_triggers.shop.items : item.name => item.invoke_url }
}
