data "fission_canaries" "shop" {
  labels = { team = "shop" }
}

output "shop_canaries" {
  value = { for item in data.fission_canaries.shop.items : item.name => item.status }
}
