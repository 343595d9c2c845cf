// A Pi extension that reports what no request shows: which tool owns which guideline, and which
// tools are registered but not declared. It adds nothing to the request.
//
// It imports only Node's own modules, which spares Pi from loading its compiler.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

// That of the nearest package that holds Pi's script. A standalone build has none.
function version() {
  const script = existsSync(process.argv[1]) ? realpathSync(process.argv[1]) : "/";
  for (let folder = dirname(script); folder !== dirname(folder); folder = dirname(folder)) {
    const file = join(folder, "package.json");
    const manifest = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
    if (manifest.bin?.pi) return manifest.version;
  }
}

export default function (pi) {
  const isAdded = (tool) => tool.sourceInfo?.source !== "builtin" || Boolean(tool.namespace);
  let promptOptions;

  pi.on("input", async () => {
    // Pi would send its first request while MCP servers are still connecting.
    while (pi.getPendingNamespaces?.().length) {
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    if (process.env.TOOLGAUGE_DECLARE_ALL) {
      const added = pi.getAllTools().filter((tool) => isAdded(tool) && tool.exposure !== "hidden");
      pi.setActiveTools([...new Set([...pi.getActiveTools(), ...added.map((tool) => tool.name)])]);
    }
  });

  pi.on("before_agent_start", (event) => {
    promptOptions = event.systemPromptOptions;
  });

  pi.on("before_provider_request", () => {
    const tools = pi.getAllTools().map((tool) => ({
      name: tool.name,
      guidelines: promptOptions?.toolGuidelines?.[tool.name] ?? tool.promptGuidelines ?? [],
      added: isAdded(tool),
      deferred: ["deferred", "codemode"].includes(tool.exposure),
      namespace: tool.namespace?.name,
    }));
    const report = JSON.stringify({ version: version(), tools });
    writeFileSync(process.env.TOOLGAUGE_PROBE_REPORT, report);
  });
}
