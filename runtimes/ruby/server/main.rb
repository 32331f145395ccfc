# frozen_string_literal: true

# A generic process until its control pipe names a function, which it then serves for life.
# Like Fission's image, it takes one call at a time.

require "json"
require "socket"
require_relative "connection"
require_relative "handler"

module SlessServer
  class Server
    CONTROL_DESCRIPTOR = 3

    def initialize(socket)
      @control = IO.new(CONTROL_DESCRIPTOR, "r+:UTF-8")
      @control.close_on_exec = @control.sync = true
      @listener = UNIXServer.new(socket)
      @handler = Handler.new
      @open = []
    end

    def run
      report("ready")
      loop do
        readable, = IO.select([@control, @listener, *@open])
        readable.each { |stream| attend(stream) }
      end
    end

    private

    def attend(stream)
      if stream == @control then obey(@control.gets || exit!(0))
      elsif stream == @listener then @open << @listener.accept.binmode
      elsif !Connection.new(stream).exchange(@handler) then @open.delete(stream).close
      end
    end

    def obey(line)
      order = JSON.parse(line)
      ENV.update(order["env"])
      @handler.specialize(order["path"], order["entrypoint"])
      report("loaded")
    rescue EntrypointError => e
      report("failed", e.message)
    rescue StandardError, ScriptError => e
      abort SlessServer.describe(e)
    end

    def report(event, message = nil)
      @control.puts JSON.generate(event: event, message: message)
    end
  end
end

$stdout.sync = true
SlessServer::Server.new(ARGV.shift).run
