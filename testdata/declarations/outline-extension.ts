// A Pi extension to measure: two tools that share a guideline, and one that is off by default.
import { Type } from "typebox";

const LOOK_FIRST = "Get the lay of a file before you read all of it.";

export default function (pi) {
  const register = (name, description, prompt) =>
    pi.registerTool({
      name,
      label: name,
      description,
      parameters: Type.Object({ path: Type.String({ description: "A source file" }) }),
      execute: async () => ({ content: [{ type: "text", text: "Nothing found." }], details: {} }),
      ...prompt,
    });

  register("outline", "Lists the definitions in a file.", {
    promptSnippet: "List a file's definitions",
    promptGuidelines: [LOOK_FIRST],
  });
  register("imports", "Lists what a file imports.", {
    promptSnippet: "List a file's imports",
    promptGuidelines: [LOOK_FIRST, "Use imports, not bash, to trace dependencies."],
  });
  register("authors", "Lists who changed a file.", {
    exposure: "deferred",
    promptSnippet: "List a file's authors",
  });
}
