data "fission_simple_function" "hello" {
  name = "hello"
}

output "hello_invoke_url" {
  value = data.fission_simple_function.hello.invoke_url
}
