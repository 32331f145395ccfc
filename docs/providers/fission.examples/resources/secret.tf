variable "database_password" {
  type      = string
  sensitive = true
}

resource "fission_secret" "database" {
  name = "database"

  data = {
    password = var.database_password
  }
}
