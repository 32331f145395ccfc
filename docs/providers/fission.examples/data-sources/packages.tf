data "fission_packages" "shop" {
  labels = { team = "shop" }
}

output "shop_packages" {
  value = { for item in data.fission_packages.shop.items : item.name => item.build_status }
}
