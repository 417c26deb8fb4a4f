// Drives the gateway with the TypeScript SDK, 2 for a modern revision and else 1, and prints what it saw as JSON.
// Usage: client.mts REVISION SERVER,SERVER (URL TOKEN | COMMAND ARGS...)

const [revision, servers, target, ...rest]: string[] = process.argv.slice(2);
const isModern: boolean = revision >= "2026";

async function load(modern: string, legacy: string): Promise<any> {
  return import(`@modelcontextprotocol/${isModern ? `client${modern}` : `sdk/${legacy}.js`}`);
}

async function transport(): Promise<unknown> {
  if (!target.startsWith("http://")) {
    const { StdioClientTransport } = await load("/stdio", "client/stdio");
    return new StdioClientTransport({ command: target, args: rest });
  }
  const { StreamableHTTPClientTransport } = await load("", "client/streamableHttp");
  const headers = { Authorization: `Bearer ${rest[0]}` };
  return new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } });
}

const { Client } = await load("", "client/index");
const options = { capabilities: { elicitation: {} }, versionNegotiation: { mode: "auto" } };
const client = new Client({ name: "interop", version: "1" }, options);
const elicitation = isModern ? "elicitation/create" : (await load("", "types")).ElicitRequestSchema;
client.setRequestHandler(elicitation, async () => ({ action: "accept", content: { name: "Ada" } }));

// The SDK 1 tells nobody but its transport which revision was agreed.
const wire: any = await transport();
let agreed: string | undefined;
const tell = wire.setProtocolVersion?.bind(wire);
wire.setProtocolVersion = (version: string): void => {
  agreed = version;
  tell?.(version);
};
await client.connect(wire);

// Progress is counted as the transport hands it over. The SDK drops a report that it reads together with the result.
const progress: number[] = [];
const deliver = wire.onmessage;
wire.onmessage = (message: any, extra: unknown): void => {
  if (message.method === "notifications/progress") progress.push(message.params.progress);
  deliver(message, extra);
};

const tools: string[] = (await client.listTools()).tools.map((tool: { name: string }) => tool.name);
const seen: Record<string, unknown> = { revision: isModern ? client.getNegotiatedProtocolVersion() : agreed };
for (const server of servers.split(",")) {
  const call = async (tool: string, args: object): Promise<string> => {
    const params = { name: `${server}__${tool}`, arguments: args };
    const reporting = { onprogress: (): void => {} };
    const result = await (isModern ? client.callTool(params, reporting) : client.callTool(params, undefined, reporting));
    return result.content[0].text;
  };
  const answers = [await call("add", { a: 1200, b: 34 }), await call("count", { steps: 3 }), await call("greet", {})];
  seen[server] = { listed: tools.includes(`${server}__greet`), answers, progress: progress.splice(0) };
}
console.log(JSON.stringify(seen));
await client.close();
