// A subagent for Pi, which has none built in. As in Pi's own example, a second Pi runs with no
// session file, and its messages and usage are kept in the result's details.
import { Type } from "typebox";

export default function (pi) {
  pi.registerTool({
    name: "subagent",
    label: "subagent",
    description: "Hands a task to another agent.",
    parameters: Type.Object({ agent: Type.String(), task: Type.String() }),
    async execute(_id, { agent, task }, signal, _update, { model }) {
      const flags = ["--mode", "json", "-p", "--no-session", "--model", `${model.provider}/${model.id}`];
      const { stdout, stderr, code } = await pi.exec("pi", [...flags, task], { signal });
      const events = stdout.trim().split("\n").map((line) => JSON.parse(line));
      const messages = events
        .filter((event) => event.type === "message_end" && event.message.role !== "system")
        .map((event) => event.message);

      const answers = messages.filter((message) => message.role === "assistant");
      const usage = { turns: answers.length, cost: 0 };
      for (const key of ["input", "output", "cacheRead", "cacheWrite"]) {
        usage[key] = answers.reduce((sum, answer) => sum + answer.usage[key], 0);
      }
      const result = { agent, task, exitCode: code, messages, stderr, usage, model: model.id };
      return { content: answers.at(-1).content, details: { mode: "single", results: [result] } };
    },
  });
}
