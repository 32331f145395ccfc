resource "fission_simple_function" "hello" {
  name     = "hello"
  runtime  = "python"
  code_dir = "${path.module}/hello"
  url      = "/hello"

  env_vars = {
    GREETING = "Hello"
  }
}

output "hello_url" {
  value = fission_simple_function.hello.invoke_url
}
