version: 1
mcpServers:
  process:
    description: Every key of a process.
    type: stdio
    command: server
    args: [--port, 8080]
    cwd: work
    env: {MODE: fast}
    inherit_env: true
    prefix: p
    separator: "-"
    include_tools: [read_*]
    exclude_tools: [read_secret]
    enabled: true
    required: true
    connect_timeout: 1.5s
    call_timeout: 500ms
    idle_timeout: 2m
    total_timeout: 1h 30m
    revision: 2025-06-18
    repeat: idempotent
    follow_changes: false
    default_tool_args: {limit: 10, pin: "0123"}
    tool_defaults:
      read_file: {raw: true}
    soft_error_handling: {enabled: true, keys: [Oops], max_retries: 3, initial_backoff: 250ms, max_backoff: 4}
    max_calls_per_minute: 1
    max_calls_per_day: 2
    max_calls_in_flight: 3
    max_message_bytes: 4
    max_queued_bytes: 5
    max_list_items: 6
    max_list_pages: 7
    max_list_bytes: 8
    max_input_rounds: 9
    max_cache_bytes: 0
  package:
    auto_setup: {provider: npx, package: some-server@1.2, args: [--stdio]}
  remote:
    url: https://docs.example.com/mcp
    headers: {X-Key: "${DOCS_KEY}"}
    ca_file: ca.pem
    proxy: http://proxy.example.com:3128
