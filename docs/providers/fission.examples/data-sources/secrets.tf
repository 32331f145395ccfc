data "fission_secrets" "shop" {
  labels = { team = "shop" }
}

output "shop_secrets" {
  value = { for item in data.fission_secrets.shop.items : item.name => item.keys }
}
