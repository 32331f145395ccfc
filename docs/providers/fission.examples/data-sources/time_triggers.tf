data "fission_time_triggers" "shop" {
  labels = { team = "shop" }
}

output "shop_time_triggers" {
  value = { for item in data.fission_time_triggers.shop.items : item.name => item.next_runs }
}
