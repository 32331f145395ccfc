resource "fission_configmap" "settings" {
  name = "settings"

  data = {
    "settings.json" = jsonencode({ currency = "EUR" })
  }
}
