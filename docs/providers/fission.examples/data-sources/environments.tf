data "fission_environments" "shop" {
  labels = { team = "shop" }
}

output "shop_environments" {
  value = { for item in data.fission_environments.shop.items : item.name => item.image }
}
