data "fission_configmaps" "shop" {
  labels = { team = "shop" }
}

output "shop_configmaps" {
  value = { for item in data.fission_configmaps.shop.items : item.name => item.data }
}
