def handler() -> str:
    return "Hello from Fission via Terraform!"
