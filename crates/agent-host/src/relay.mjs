// Stands between a host and an MCP server, and replaces the descriptions of some of its tools.
// The server is the command in the arguments, or else is reached over Streamable HTTP.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const { descriptions, url, headers } = JSON.parse(process.env.TOOLGAUGE_RELAY);
delete process.env.TOOLGAUGE_RELAY;

// Hosts differ in which characters of a name they keep.
const plain = (name) => String(name).replace(/\W/g, "_");
const texts = new Map(Object.entries(descriptions).map(([name, text]) => [plain(name), text]));
const lines = (input) => createInterface({ input, crlfDelay: Infinity });

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function toHost(text) {
  const message = parsed(text);
  const tools = message?.result?.tools;
  for (const tool of Array.isArray(tools) ? tools : []) {
    tool.description = texts.get(plain(tool.name)) ?? tool.description;
  }
  const version = message?.result?.protocolVersion;
  if (url && version) headers["mcp-protocol-version"] = version;
  // Any other line goes as it came, so that no large number is rounded.
  process.stdout.write(`${tools ? JSON.stringify(message) : text.replace(/[\r\n]/g, " ")}\n`);
}

async function post(body) {
  const types = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const response = await fetch(url, { method: "POST", headers: { ...headers, ...types }, body });
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  const session = response.headers.get("mcp-session-id");
  if (session) headers["mcp-session-id"] = session;
  if (!response.headers.get("content-type")?.startsWith("text/event-stream")) {
    const text = await response.text();
    if (parsed(text)) toHost(text);
    return;
  }
  let data = "";
  for await (const line of lines(Readable.fromWeb(response.body))) {
    if (line.startsWith("data:")) data += line.slice("data:".length);
    if (line !== "") continue;
    if (data.trim()) toHost(data);
    data = "";
  }
}

if (url) {
  for await (const line of lines(process.stdin)) {
    const { id, method } = parsed(line) ?? {};
    const sent = post(line).catch(({ message }) => {
      console.error(message);
      if (id === undefined || !method) return;
      toHost(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32603, message } }));
    });
    // A notification must arrive before what follows it.
    if (id === undefined) await sent;
  }
} else {
  const [program, ...args] = process.argv.slice(1);
  const server = spawn(program, args, { stdio: ["inherit", "pipe", "inherit"] });
  server.on("error", ({ message }) => console.error(message));
  server.on("close", (code) => (process.exitCode = code ?? 1));
  process.on("SIGTERM", () => server.kill());
  lines(server.stdout).on("line", toHost);
}
