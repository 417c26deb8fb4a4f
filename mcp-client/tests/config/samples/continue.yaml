name: My assistant
version: 2.0.0
schema: v1
mcpServers:
  - name: Team docs
    type: streamable-http
    url: https://docs.example.com/mcp
    connectionTimeout: 500
    requestOptions:
      headers:
        X-Key: ${{ secrets.DOCS_KEY }}
