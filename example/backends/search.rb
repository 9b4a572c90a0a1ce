# frozen_string_literal: true

# Use tsute from a Ruby backend. It needs the jwt gem, and the settings in docs/guides/backends.md.

require "json"
require "jwt"
require "net/http"

# Calls the operations that the server's OpenAPI file describes.
module Tsute
  URL = ENV.fetch("TSUTE_URL").chomp("/")

  # An error response. Its code is nil if it came from a proxy.
  class Error < StandardError
    attr_reader :code

    def initialize(response)
      error = JSON.parse(response.body)["error"] if response.content_type == "application/json"
      error ||= { "message" => "HTTP status #{response.code}" }
      super(error["message"])
      @code = error["code"]
    end
  end

  # Sends JSON values, one to a line, and returns the response.
  def self.call(operation, *values, index: "people")
    path, media_type = operations.fetch(operation)
    headers = { "Authorization" => "Bearer #{ENV.fetch('TSUTE_KEY')}", "Content-Type" => media_type }
    body = values.map { |value| JSON.generate(value) }.join("\n")
    parse(Net::HTTP.post(URI(URL + path.sub("{index}", index)), body, headers))
  end

  # Maps the id of each POST operation in the OpenAPI file to its path and media type.
  def self.operations
    @operations ||= parse(Net::HTTP.get_response(URI("#{URL}/openapi.json")))["paths"].filter_map do |path, item|
      post = item["post"]
      [post["operationId"], [path, post["requestBody"]["content"].keys.first]] if post
    end.to_h
  end

  def self.parse(response)
    raise Error, response unless response.is_a?(Net::HTTPSuccess)

    JSON.parse(response.body)
  end
end

def search_token(member_id)
  claims = { iss: "login", aud: "search", sub: member_id.to_s, exp: Time.now.to_i + 300 }
  { token: JWT.encode(claims, ENV.fetch("TSUTE_JWT_SECRET"), "HS256") }
end

if $PROGRAM_NAME == __FILE__
  applied = Tsute.call("applyChanges", { op: "patch", doc: { id: "3", name: "Alice Møller" } })
  result = Tsute.call("searchByPost", { q: "alice", viewer: "42", min_generation: applied["generation"] })
  puts result["hits"][0]["doc"]["name"]

  begin
    Tsute.call("searchByPost", { filter: "age >" })
  rescue Tsute::Error => e
    puts e.code
  end

  puts JSON.generate(search_token(42))
end
