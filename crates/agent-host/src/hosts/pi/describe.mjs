// A Pi extension that replaces tools' descriptions in each request, in any provider's spelling.
import { readFileSync } from "node:fs";

const SCHEMA_KEYS = ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "format"];

export default function (pi) {
  const given = JSON.parse(readFileSync(process.env.TOOLGAUGE_DESCRIPTIONS, "utf8"));
  // Under an Anthropic subscription, Pi capitalises its tools' names.
  const texts = new Map(Object.entries(given).map(([name, text]) => [name.toLowerCase(), text]));

  function describe(value) {
    if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return;
    if (typeof value.name === "string" && SCHEMA_KEYS.some((key) => key in value)) {
      const text = texts.get(value.name.toLowerCase());
      if (text !== undefined) value.description = text;
    } else {
      Object.values(value).forEach(describe);
    }
  }

  pi.on("before_provider_request", ({ payload }) => {
    describe(payload);
    return payload;
  });
}
