# frozen_string_literal: true

# What the runtime loads in place of the user's code, which lies under vendor/, where Fission does not look.
# It always loads: if the user's code does not, it keeps the reason for the probe.

require "json"
require "monitor"
require "rack"

module Sless
  class EntrypointError < StandardError; end

  # The user's files: loads them, and says in their terms why they did not load.
  module Code
    ROOT = File.join(File.realpath(__dir__), "vendor", "function")
    GEMS = File.join(ROOT, "vendor", "bundle")
    NOT_LOADED = %w[vendor/ test/ spec/].freeze
    MAX_LISTED = 20
    MAX_MESSAGE_LENGTH = 2000

    class << self
      # Every file is loaded, in the order of their names, as on Fission; but none twice.
      def load_method(name)
        add_gems
        $LOAD_PATH.push(ROOT, File.join(ROOT, "lib"))
        Dir.glob("**/*.rb", base: ROOT).each do |file|
          require File.join(ROOT, file) unless file.start_with?(*NOT_LOADED)
        end
        find_method(name)
      end

      def diagnose(error)
        kind, message = classify(error)
        message = text_of(message).gsub("#{ROOT}/", "")[0, MAX_MESSAGE_LENGTH]
        { kind: kind, message: message, **place_of(error) }
      end

      private

      # The build leaves a bundler/setup.rb that needs no Bundler. Gems that came ready have none.
      def add_gems
        if File.file?(File.join(GEMS, "bundler", "setup.rb"))
          $LOAD_PATH.unshift(GEMS)
          require "bundler/setup"
          # That hid the gems that come with Ruby, such as csv, which Fission's handlers may use.
          Gem.discover_gems_on_require = true if Gem.respond_to?(:discover_gems_on_require=)
        else
          folders = Dir.glob("ruby/*/{extensions/*/*/*,gems/*/lib}", base: GEMS)
          $LOAD_PATH.unshift(*folders.map { |folder| File.join(GEMS, folder) })
        end
      end

      def find_method(name)
        main = TOPLEVEL_BINDING.receiver
        own = (main.private_methods + main.methods).map { |each| main.method(each) }.select do |method|
          method.source_location&.first&.start_with?("#{ROOT}/")
        end
        own.find { |method| method.name.to_s == name } or begin
          names = own.empty? ? "nothing" : own.map(&:name).sort.first(MAX_LISTED).join(", ")
          raise EntrypointError, %(The code has no top-level method named "#{name}". It defines: #{names}.)
        end
      end

      def classify(error)
        case error
        when EntrypointError then ["entrypoint", error.message]
        when SyntaxError then ["syntax", text_of(error.message).sub(/\A.*?:\d+: /, "").strip]
        when LoadError then ["dependency", "#{error.message}. Check its name, or add the gem that provides it to the Gemfile."]
        when SystemExit then ["exception", "exit was called while the function was loading"]
        else ["exception", "#{error.class}: #{error.message}"]
        end
      end

      # A syntax error's place is in its message, and not in its backtrace.
      def place_of(error)
        lines = [*(error.message if error.is_a?(SyntaxError)), *error.backtrace]
        own = %r{\A#{Regexp.escape(ROOT)}/(?!vendor/)(.+?):(\d+):}
        found = lines.filter_map { |line| own.match(text_of(line)) }.first
        found ? { file: found[1], line: found[2].to_i } : {}
      end

      def text_of(bytes)
        bytes.dup.force_encoding(Encoding::UTF_8).scrub
      end
    end
  end

  # Makes relative paths start at the function's folder. The local sandbox mounts that folder read-only, so
  # there the function runs in a temporary copy, where it can also write.
  class WorkingDirectory
    # Temporary files take memory, so files beyond this total are linked and stay read-only.
    MAX_COPIED_BYTES = 10 * 1024 * 1024
    PAGE_BYTES = 4096

    def self.enter(root)
      return Dir.chdir(root) if File.writable?(root)

      copy = File.join(ENV.fetch("TMPDIR", "/tmp"), "function-#{Random.urandom(6).unpack1("H*")}")
      new.mirror(root, copy)
      Dir.chdir(copy)
    end

    def initialize
      @bytes_left = MAX_COPIED_BYTES
    end

    def mirror(source, target)
      Dir.mkdir(target)
      Dir.each_child(source) do |name|
        from, to = File.join(source, name), File.join(target, name)
        # Code is linked, or `require "./a"` would take the copy for another file.
        next File.symlink(from, to) if name == "vendor" || name.end_with?(".rb")

        File.directory?(from) ? mirror(from, to) : copy_or_link(from, to)
      end
    end

    private

    def copy_or_link(from, to)
      size = File.size(from) + PAGE_BYTES
      return File.symlink(from, to) if size > @bytes_left

      @bytes_left -= size
      IO.copy_stream(from, to)
      File.chmod(File.stat(from).mode | 0o200, to)
    end
  end

  # Turns what a handler returns into a Rack triple.
  module Reply
    ENVELOPE_KEYS = %w[body status headers].freeze
    # Fission's server, Thin, sends only the first line of any other header.
    REPEATABLE_HEADERS = %w[set-cookie set-cookie2 warning www-authenticate].freeze

    class << self
      def of(result)
        status, headers, body = parts_of(result)
        [status, sendable(headers), body]
      end

      def failure(headers = {})
        build(500, { "content-type" => "text/plain", **headers }, "Internal Server Error")
      end

      private

      def parts_of(result)
        return result.finish if result.is_a?(Rack::Response)
        return triple(*result) if triple?(result)

        envelope = envelope_of(result) || { "body" => result }
        build(envelope.fetch("status", 200), envelope["headers"] || {}, envelope["body"])
      end

      # Thin closes the connection without an answer if a header is not text, or holds a carriage return.
      def sendable(headers)
        headers.group_by { |name, _| name.to_s.downcase }.filter_map do |name, pairs|
          lines = pairs.flat_map { |_, values| Array(values) }.join("\n").scan(/[^\r\n]+/)
          [pairs[0][0].to_s, lines.join(REPEATABLE_HEADERS.include?(name) ? "\n" : ", ")] unless lines.empty?
        end.to_h
      end

      def triple?(value)
        value.is_a?(Array) && value.size == 3 && status?(value[0]) && value[1].is_a?(Hash)
      end

      def triple(status, headers, body)
        body.respond_to?(:each) && !body.is_a?(Hash) ? [status, headers, body] : build(status, headers, body)
      end

      def envelope_of(value)
        return unless value.is_a?(Hash)

        parts = value.transform_keys(&:to_s)
        has_part = parts.key?("body") || parts.key?("status")
        parts if has_part && (parts.keys - ENVELOPE_KEYS).empty? && status?(parts.fetch("status", 200))
      end

      def status?(value)
        value.is_a?(Integer) && value.between?(200, 599)
      end

      def build(status, headers, body)
        headers = headers.to_h { |name, values| [name.to_s.downcase, Array(values).join("\n")] }
        return [status, headers, [body.to_s]] if body.nil? || body.is_a?(String)

        [status, { "content-type" => "application/json" }.merge(headers), [JSON.generate(body)]]
      end
    end
  end

  # Fission's internal router strips CORS headers, so they cross it behind a prefix if the gateway asks for that.
  module Cors
    def self.carry(env)
      return yield unless env.delete("HTTP_X_SLESS_CORS")

      method = env.delete("HTTP_X_SLESS_CORS_ACCESS_CONTROL_REQUEST_METHOD")
      env["HTTP_ACCESS_CONTROL_REQUEST_METHOD"] = method if method
      status, headers, body = yield
      [status, headers.transform_keys { |name| name.sub(/\A(?=access-control-)/i, "x-sless-cors-") }, body]
    end
  end

  # Marks each line that a call prints with the call's id. src/languages/adapter.ts has the format.
  class Marks
    USABLE_ID = /\A[!-\\^-~]{1,200}\z/
    # An unfinished line is held no longer than this. The log keeps less of it.
    LONGEST_HELD = 65_536
    # Nor for longer than this, since it may be the last that a call prints before it hangs.
    HELD_SECONDS = 0.8

    def initialize(settings)
      tag = "\x1e[v#{settings["number"]}/#{settings["version"]}"
      STDOUT.puts "#{tag}]"
      @starts = { STDOUT => "#{tag} out", STDERR => "#{tag} err" }
      # The code may give a stream an encoding, which would refuse bytes.
      @writers = @starts.to_h { |stream, _| [stream, IO.new(stream.fileno, "wb", autoclose: false).tap { |io| io.sync = true }] }
      @unfinished = {}
      @lock = Monitor.new
      @starts.each_key { |stream| intercept(stream) }
      # Ruby's own way to warn goes past `write`.
      Warning.define_method(:warn) do |message, **|
        $stderr.write(message)
        nil
      end
    end

    # Only the handler's own thread has the id, since another may still be working for an earlier call.
    def around(request_id)
      @id = USABLE_ID.match?(request_id.to_s.b) ? request_id : "-"
      @owner = [Process.pid, Thread.current]
      yield
    ensure
      finish_lines
      @owner = nil
    end

    # Says whether the text was a call's.
    def take(stream, texts)
      return false unless @owner == [Process.pid, Thread.current]

      @lock.synchronize do
        *lines, rest = texts.inject(@unfinished.delete(stream) || "".b) { |all, text| all << text.b }.split("\n", -1)
        rest.to_s.bytesize > LONGEST_HELD ? lines << rest : @unfinished[stream] = rest || "".b
        write_lines(stream, lines)
        @timer ||= Thread.new { finish_lines if sleep(HELD_SECONDS) } unless @unfinished[stream].to_s.empty?
      end
      true
    end

    private

    def finish_lines
      @lock.synchronize do
        @unfinished.each { |stream, rest| write_lines(stream, [rest]) unless rest.empty? }.clear
        @timer.kill if @timer && @timer != Thread.current
        @timer = nil
      end
    end

    def intercept(stream)
      marks = self
      stream.singleton_class.prepend(Module.new do
        define_method(:write) do |*values|
          texts = values.map(&:to_s)
          equal?(stream) && marks.take(stream, texts) ? texts.sum(&:bytesize) : super(*texts)
        end
      end)
    end

    def write_lines(stream, lines)
      @writers[stream].write(lines.map { |line| "#{@starts[stream]} #{@id}] ".b << line << "\n" }.join)
    end
  end

  class Adapter
    SETTINGS_KEY = "sless.json"
    PROBE_HEADER = "HTTP_X_SLESS_PROBE"
    # The invoker proves itself with a key in this header, unless the host says that nobody else can reach it.
    INVOKER_HEADER = "HTTP_X_SLESS_INVOKER"
    IS_PRIVATE_HOST = !ENV.delete("SLESS_PRIVATE_HOST").nil?
    LONGEST_ERROR = 500
    # Fission's router cuts off an answer that beats its last read of the request's body.
    ROUTER_PAUSE_SECONDS = 0.002
    # Anything but a signal, by which the server is stopped.
    FAILURES = [StandardError, ScriptError, SystemExit, SystemStackError, SecurityError].freeze

    def initialize
      # Or a pod's log would get what is printed only when a buffer fills.
      $stdout.sync = true
      @settings = read_settings
      @marks = Marks.new(@settings) unless @settings["env"]["SLESS_LOG_IDS"] == "off"
      WorkingDirectory.enter(Code::ROOT)
      ENV.update(@settings["env"])
      @handler = Code.load_method(@settings["entrypoint"])
    rescue *FAILURES => e
      @error = Code.diagnose(e)
      warn "The function did not load: #{e.full_message(highlight: false)}"
    end

    def answer(context)
      return Reply.of({ version: @settings["version"], error: @error }.compact) if probe?(context.env)
      return Reply.failure if @error

      sleep ROUTER_PAUSE_SECONDS if !IS_PRIVATE_HOST && context.env["CONTENT_LENGTH"].to_i.positive?
      keys = context.env.delete(INVOKER_HEADER)
      return call(context, keys) unless @marks && (IS_PRIVATE_HOST || keys)

      @marks.around(context.env["HTTP_X_REQUEST_ID"]) { call(context, keys) }
    end

    private

    def call(context, keys)
      Cors.carry(context.env) { Reply.of(takes_context? ? @handler.call(context) : @handler.call) }
    rescue *FAILURES => e
      warn e.full_message(highlight: false)
      cause = "#{e.class}: #{e.message}".b[0, LONGEST_ERROR]
      Reply.failure(may_tell?(keys) ? { "x-sless-thrown" => Rack::Utils.escape(cause) } : {})
    end

    # Whether the invoker has proved itself, and so may be told what the caller must not be.
    def may_tell?(keys)
      own = @settings["invokerKey"]
      IS_PRIVATE_HOST || (own && keys.to_s.split(",").any? { |key| Rack::Utils.secure_compare(own, key) })
    end

    # Only the function's own Secrets are mounted, so any match is ours.
    def read_settings
      secrets = ENV.fetch("SLESS_SECRETS_DIR", "/secrets")
      Dir.glob("*/*/#{SETTINGS_KEY}", base: secrets).each do |path|
        settings = JSON.parse(File.read(File.join(secrets, path), encoding: "UTF-8"))
        return settings if settings.is_a?(Hash) && settings["format"] == 1
      rescue JSON::ParserError
        next
      end
      raise "No Secret under #{secrets} holds #{SETTINGS_KEY}. Deploy the function again."
    end

    def probe?(env)
      @settings && Rack::Utils.secure_compare(@settings["probeKey"], env[PROBE_HEADER].to_s)
    end

    # Fission passes nothing to an optional parameter, so `handler(name = "world")` must keep its default.
    def takes_context?
      kind, name = @handler.parameters.first
      kind == :req || (kind == :opt && %i[context ctx].include?(name))
    end
  end

  ADAPTER = Adapter.new
end

def sless_handler(context)
  Sless::ADAPTER.answer(context)
end
