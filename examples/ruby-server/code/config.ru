require "rack"

run(lambda do |env|
  name = env["PATH_INFO"][%r{\A/hello/(.+)}, 1]
  headers = { "content-type" => "text/plain; charset=utf-8" }
  name ? [200, headers, ["Hello, #{Rack::Utils.unescape_path(name)}, from Ruby!"]] : [404, headers, ["Not found"]]
end)
