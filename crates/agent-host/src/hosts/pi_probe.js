// A Pi extension that reports what no request shows: which tool owns which guideline, and which
// tools are registered but not declared. It adds nothing to the request.
import { writeFileSync } from "node:fs";
import * as host from "@earendil-works/pi-coding-agent";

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
    const report = JSON.stringify({ version: host.VERSION, tools });
    writeFileSync(process.env.TOOLGAUGE_PROBE_REPORT, report);
  });
}
