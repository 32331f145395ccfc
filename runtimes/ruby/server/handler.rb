# frozen_string_literal: true

require_relative "context"

module SlessServer
  # The code is sound, but the entrypoint names nothing in it.
  class EntrypointError < StandardError; end

  # An error with the frames of the function's own code.
  def self.describe(error)
    frames = Array(error.backtrace).take_while { |frame| !frame.start_with?(__dir__) }
    ["#{error.class}: #{error.message}", *frames.first(10)].map(&:b).join("\n  ")
  end

  # Loads and calls a function by the rules of Fission's Ruby image.
  class Handler
    # Carries the cause of a 500 to the engine, which keeps it from the caller.
    FAILURE_HEADER = "x-sless-runtime-failure"
    LONGEST_FAILURE = 2000

    # A version 1 Environment, whose code is `user`, has no entrypoint.
    def specialize(path, entrypoint)
      File.directory?(path) ? load_folder(path) : load(path)
      name = File.basename(path) == "user" ? "handler" : entrypoint
      main = TOPLEVEL_BINDING.receiver
      raise EntrypointError, %(the code has no top-level method "#{name}".) unless main.respond_to?(name, true)

      @method = main.method(name)
    end

    # Gives the status, the headers as pairs, and the whole body.
    def call(env)
      return [200, [], ""] if @method.nil? || env["PATH_INFO"].match?(%r{\A/healthz(/|\z)})

      result = @method.arity.positive? ? @method.call(Fission::Context.new(env)) : @method.call
      status, headers, body = result.is_a?(Array) ? result : [200, {}, [result]]
      [Integer(status), pairs_of(headers), bytes_of(body)]
    rescue StandardError, ScriptError, NoMemoryError, SystemStackError => e
      cause = SlessServer.describe(e)
      warn cause
      [500, [[FAILURE_HEADER, ["The handler raised #{cause}"[0, LONGEST_FAILURE]].pack("m0")]], "500 Internal Server Error"]
    end

    private

    def load_folder(folder)
      inside = ->(pattern) { Dir.glob(pattern, base: folder).map { |path| File.join(folder, path) } }
      $LOAD_PATH.unshift(*inside.call("vendor/bundle/ruby/*/{extensions/*/*/*,gems/*/lib}"))
      inside.call("**/*.rb").each { |file| load file unless file.start_with?(File.join(folder, "vendor")) }
    end

    def pairs_of(headers)
      headers.flat_map { |name, values| Array(values).join("\n").split(/[\r\n]+/).map { |value| [name.to_s, value] } }
    end

    def bytes_of(body)
      return body.b if body.is_a?(String)

      bytes = "".b
      body.each { |chunk| bytes << chunk.to_s.b }
      bytes
    ensure
      body.close if body.respond_to?(:close)
    end
  end
end
