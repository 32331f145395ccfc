# frozen_string_literal: true

require "logger"
require "rack"
require "stringio"

module SlessServer
  # HTTP/1.1 with the engine, whose requests are well formed and always state their length.
  class Connection
    BASE_ENV = {
      "SCRIPT_NAME" => "",
      "REMOTE_ADDR" => "127.0.0.1",
      "SERVER_NAME" => "localhost",
      "SERVER_PORT" => "8888",
      "SERVER_PROTOCOL" => "HTTP/1.1",
      "rack.url_scheme" => "http",
      "rack.errors" => $stderr,
      "rack.logger" => Logger.new($stderr, level: :debug)
    }.freeze
    UNPREFIXED = %w[CONTENT_TYPE CONTENT_LENGTH].freeze
    FRAMING = %w[content-length transfer-encoding].freeze

    def initialize(socket)
      @socket = socket
    end

    # Answers one request, and says whether the connection is still open.
    def exchange(app)
      env = read or return false
      is_head = env["REQUEST_METHOD"] == "HEAD"
      status, headers, body = app.call(env)
      body = "" if [204, 304].include?(status)
      @socket.write(head_of(status, headers, body.bytesize), is_head ? "" : body)
      true
    rescue Errno::EPIPE, Errno::ECONNRESET
      false
    end

    private

    def read
      method, target = (@socket.gets or return).split
      path, _, query = target.partition("?")
      headers = read_headers
      input = StringIO.new(@socket.read(headers["CONTENT_LENGTH"].to_i) || "".b)
      request = { "REQUEST_METHOD" => method, "REQUEST_URI" => target, "PATH_INFO" => path, "QUERY_STRING" => query }
      BASE_ENV.merge(headers, request, "rack.input" => input)
    end

    def read_headers
      headers = {}
      until (line = @socket.gets.to_s.chomp).empty?
        name, _, value = line.partition(": ")
        # With an underscore, a caller's header could pass for one that the platform sets.
        next if name.include?("_")

        key = name.upcase.tr("-", "_")
        headers[UNPREFIXED.include?(key) ? key : "HTTP_#{key}"] = value
      end
      headers
    end

    def head_of(status, headers, length)
      lines = headers.reject { |name, _| FRAMING.include?(name.downcase) }.map { |name, value| "#{name}: #{value}".b }
      ["HTTP/1.1 #{status} #{Rack::Utils::HTTP_STATUS_CODES[status]}", *lines, "content-length: #{length}", "", ""].join("\r\n")
    end
  end
end
