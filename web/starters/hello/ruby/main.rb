def handler(context)
  name = context.request.params.fetch("name", "world")
  context.logger.info("Greeting #{name}")

  {
    status: 200,
    body: { message: "Hello, #{name}!" }
  }
end
