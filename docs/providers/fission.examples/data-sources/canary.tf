data "fission_canary" "api" {
  name = "api"
}

output "api_status" {
  value = data.fission_canary.api.status
}
