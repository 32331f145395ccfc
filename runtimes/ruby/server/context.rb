# frozen_string_literal: true

require "rack"

# What a handler is given, under the names that it has on Fission.
module Fission
  class Request < Rack::Request
    # By names such as `X-Request-Id`.
    def headers
      variables_under("HTTP_").transform_keys { |name| name.split("_").map(&:capitalize).join("-") }
    end

    # The values of a route's `{placeholders}`.
    def path_parameters
      variables_under("HTTP_X_FISSION_PARAMS_").transform_keys(&:downcase)
    end

    def params
      @all_params ||= super.merge(path_parameters)
    end

    def logger
      env["rack.logger"]
    end

    private

    def variables_under(prefix)
      env.filter_map { |key, value| [key.delete_prefix(prefix), value] if key.start_with?(prefix) }.sort.to_h
    end
  end

  class Context
    attr_reader :env, :request

    def initialize(env)
      @env = env
      @request = Request.new(env)
    end

    def logger
      request.logger
    end
  end
end
