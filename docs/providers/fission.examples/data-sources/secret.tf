data "fission_secret" "database" {
  name = "database"
}

output "database_keys" {
  value = data.fission_secret.database.keys
}
