data "fission_configmap" "settings" {
  name = "settings"
}

output "settings_data" {
  value = data.fission_configmap.settings.data
}
