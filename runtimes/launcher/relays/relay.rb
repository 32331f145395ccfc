# frozen_string_literal: true

# The relay for Ruby. ../launch.sh has its contract. Each call is one connection, so only its two heads are read.

require "socket"

OWN_REQUEST = %r{\A(GET /health|POST /v2/specialize) }
NOT_PASSED_ON = /^(host|connection|keep-alive|x-sless-(probe|invoker|call|path|cors|content-type)):.*\n/i
LONGEST_HEAD = 256 * 1024
ROUTER_PAUSE_SECONDS = 0.002

def header(head, name) = head[/^#{name}: *(.*)\r$/i, 1]

def answer(status, body = "") = "HTTP/1.1 #{status}\r\nconnection: close\r\ncontent-length: #{body.bytesize}\r\n\r\n#{body}"

def probe?(offered) = offered.bytesize == PROBE_KEY.bytesize && offered.bytes.zip(PROBE_KEY.bytes).sum { |a, b| a ^ b }.zero?

# The answer to a request that is not for the server.
def own_answer(head)
  return answer("200 OK", REPORT) if probe?(header(head, "x-sless-probe") || "")
  if head.downcase.include?(ENV.fetch("SLESS_CALL_MARK"))
    return PORT == "0" ? answer("500 Internal Server Error", "Internal Server Error") : nil
  end

  answer(head.match?(OWN_REQUEST) && !header(head, "x-sless-call") ? "200 OK" : "421 Misdirected Request")
end

def decoded(path) = path.gsub(/%\h\h/) { |code| [code[1..]].pack("H2") }

# Undoes what the hops between the caller and the function did to a request.
def request_head(head)
  spelled = header(head, "x-sless-path") || ""
  type = header(head, "x-sless-content-type")
  host = (header(head, "x-forwarded-host") || header(head, "host") || "")[/[^,]*/]
  kept = (type ? head.gsub(/^content-type:.*\n/i, "") : head)
         .sub(/(?<= )[^ ?]+/) { |path| !spelled.match?(/[\s?#]/) && decoded(spelled) == decoded(path) ? spelled : path }
         .gsub(NOT_PASSED_ON, "")
         .gsub(/^x-sless-cors-(?=access-control-)/i, "")
  kept += "content-type: #{type}\r\n" unless type.to_s.empty?
  "#{kept}host: #{host}\r\nconnection: #{header(head, "upgrade") ? "upgrade" : "close"}\r\n\r\n"
end

def response_head(head, wraps_cors)
  return "#{head}\r\n" if head.match?(/\A\S+ 1/)

  kept = head.gsub(/^(connection|keep-alive):.*\n/i, "")
  "#{wraps_cors ? kept.gsub(/^(?=access-control-)/i, "x-sless-cors-") : kept}connection: close\r\n\r\n"
end

# Gives a head without its empty line.
def read_head(socket)
  head = socket.gets("\r\n\r\n", LONGEST_HEAD)
  head&.end_with?("\r\n\r\n") ? head.chomp("\r\n") : raise(EOFError)
end

def until_disconnected
  yield
rescue IOError, SystemCallError
  nil
end

# The way back to the caller. It holds what it is given until so many bytes have been uploaded.
class Answer
  def initialize(client, awaited)
    @client = client
    @awaited = awaited
    @held = []
    @lock = Mutex.new
  end

  # Nil ends the answer.
  def write(chunk) = @lock.synchronize { @awaited.positive? ? @held << chunk&.dup : send_on(chunk) }

  def note_upload(count)
    return unless @awaited.positive?

    sleep ROUTER_PAUSE_SECONDS if count >= @awaited
    @lock.synchronize do
      @awaited -= count
      send_on(@held.shift) until @awaited.positive? || @held.empty?
    end
  end

  private

  def send_on(chunk) = chunk ? @client.write(chunk) : @client.shutdown(:WR)
end

def pass_response(server, client, wraps_cors)
  until_disconnected do
    client.write(response_head(head = read_head(server), wraps_cors))
    client.write(response_head(head = read_head(server), wraps_cors)) while head.match?(/\A\S+ 10[^1]/)
    buffer = "".b
    loop { client.write(server.readpartial(65_536, buffer)) }
  end
  until_disconnected { client.write(nil) }
end

def serve(client)
  head = read_head(client)
  own = own_answer(head)
  return client.write(own) && client.shutdown(:WR) && client.read if own

  server = TCPSocket.new(HOST, PORT)
  server.setsockopt(:TCP, :NODELAY, true)
  server.write(request_head(head))
  awaited = ENV.fetch("SLESS_HOLDS_ANSWERS", "").empty? ? 0 : header(head, "content-length").to_i
  client.write("HTTP/1.1 100 Continue\r\n\r\n") if awaited.positive? && header(head, "expect")
  way_back = Answer.new(client, awaited)
  Thread.new { pass_response(server, way_back, header(head, "x-sless-cors")) }
  buffer = "".b
  while client.readpartial(65_536, buffer)
    # The rest of an upload is still read, since closing on it could destroy the answer.
    until_disconnected { server.write(buffer) }
    way_back.note_upload(buffer.bytesize)
  end
ensure
  server&.close
  client.close
end

$stdout.sync = true
listener = ARGV[0].match?(/\A\d+\z/) ? TCPServer.new("0.0.0.0", ARGV[0]) : UNIXServer.new(ARGV[0])
listener.setsockopt(:TCP, :NODELAY, true) if listener.is_a?(TCPServer)
listener.listen(4096)
puts "listening"
IO.select([listener])
puts "called"
HOST, PORT, PROBE_KEY, REPORT = $stdin.binmode.readline.split(/ /, 4)
loop { Thread.new(listener.accept) { |client| until_disconnected { serve(client) } } }
