data "fission_watch_triggers" "shop" {
  labels = { team = "shop" }
}

output "shop_watch_triggers" {
  value = { for item in data.fission_watch_triggers.shop.items : item.name => item.watch_namespace }
}
