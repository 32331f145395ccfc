data "fission_mqts" "shop" {
  labels = { team = "shop" }
}

output "shop_mqts" {
  value = { for item in data.fission_mqts.shop.items : item.name => item.topic }
}
