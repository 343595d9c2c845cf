// Runs a host inside an environment, where tool-ab can only run commands and read what they print.
//
// It shares a folder with those commands:
//   orders.json   what to run
//   events        what has happened, a line each, which it appends to
//   lease         rewritten at every look; if that stops, nobody counts the spending
//   stop          made to end the host
//   in-N          what the stub provider has answered, in order
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";

const TICK_MS = 20;
const GRACE_MS = 2000;
const LARGEST_PIECE = 48 << 10;

process.chdir(process.argv[2]);
// A model that ends every `node` must not end this.
process.title = "toolgauge-keeper";
const orders = JSON.parse(fs.readFileSync("orders.json", "utf8"));

function tell(kind, fields) {
  fs.appendFileSync("events", `${JSON.stringify({ kind, ...fields })}\n`);
}

// Calls `use` at least once, so that no bytes are told of too.
function inPieces(bytes, use) {
  for (let at = 0; at === 0 || at < bytes.length; at += LARGEST_PIECE) {
    use(bytes.subarray(at, at + LARGEST_PIECE).toString("base64"), at);
  }
}

// What `work` gives, or nothing if its file or process has gone.
function ifThere(work) {
  try {
    return work();
  } catch {}
}

const copied = new Map();
function copySessions(folder = "") {
  const entries = ifThere(() => fs.readdirSync(join(orders.sessions, folder), { withFileTypes: true }));
  for (const entry of entries ?? []) {
    const name = join(folder, entry.name);
    if (entry.isDirectory()) copySessions(name);
    else if (entry.isFile() && orders.endings.some((end) => name.endsWith(end))) copySession(name);
  }
}

function copySession(name) {
  const path = join(orders.sessions, name);
  const before = copied.get(name) ?? { bytes: Buffer.alloc(0) };
  const stamp = ifThere(() => fs.statSync(path));
  if (stamp?.mtimeMs === before.written && stamp?.size === before.bytes.length) return;
  const bytes = stamp && ifThere(() => fs.readFileSync(path));
  if (!bytes) return;
  copied.set(name, { bytes, written: stamp.mtimeMs });
  // A host may also rewrite a line.
  const from = bytes.subarray(0, before.bytes.length).equals(before.bytes) ? before.bytes.length : 0;
  inPieces(bytes.subarray(from), (data, at) =>
    tell("session", { name: Buffer.from(name).toString("base64"), from: from + at, data }),
  );
}

const sockets = [];
function relay(socket) {
  const connection = sockets.push(socket) - 1;
  socket.on("data", (bytes) => inPieces(bytes, (data) => tell("request", { connection, data })));
  socket.on("error", () => {});
  socket.on("close", () => tell("request", { connection, data: "" }));
}

let answers = 0;
function passOnAnswers() {
  while (fs.existsSync(`in-${answers}`)) {
    for (const [connection, data] of JSON.parse(fs.readFileSync(`in-${answers++}`, "utf8"))) {
      if (data) sockets[connection].write(Buffer.from(data, "base64"));
      else sockets[connection].end();
    }
  }
}

if (orders.port) {
  // Where the port is taken, the environment shares the stub's own network.
  await new Promise((go) => createServer(relay).on("error", go).listen(orders.port, "127.0.0.1", go));
}

const { TOOLGAUGE_VARIABLES: variables, ...inherited } = process.env;
const mark = randomUUID();
const began = performance.now();
const host = spawn(orders.program, orders.args, {
  cwd: orders.workspace,
  env: { ...inherited, ...JSON.parse(variables), TOOLGAUGE_TREE: mark },
  stdio: ["ignore", "pipe", "pipe"],
  detached: true,
});
tell("started");
for (const pipe of ["stdout", "stderr"]) {
  host[pipe].on("data", (bytes) => inPieces(bytes, (data) => tell(pipe, { at: Date.now(), data })));
}

let cause = "itself";
function stop(why) {
  if (cause !== "itself" || host.exitCode !== null) return;
  cause = why;
  ifThere(() => process.kill(-host.pid, "SIGTERM"));
  setTimeout(() => ifThere(() => process.kill(-host.pid, "SIGKILL")), GRACE_MS);
}

function endDescendants() {
  for (const id of fs.readdirSync("/proc").filter(Number)) {
    ifThere(() => fs.readFileSync(`/proc/${id}/environ`).includes(mark) && process.kill(+id, "SIGKILL"));
  }
}

let lease = { seen: began };
setInterval(() => {
  const written = ifThere(() => fs.statSync("lease").mtimeMs);
  if (written !== lease.written) lease = { written, seen: performance.now() };
  if (performance.now() - lease.seen > orders.lease_ms) stop("lease");
  if (fs.existsSync("stop")) stop("told");
  passOnAnswers();
  copySessions();
}, TICK_MS);

const closed = new Promise((go) => host.on("close", go));
host.on("exit", async (code, signal) => {
  const ms = Math.round(performance.now() - began);
  if (orders.ends_descendants || cause === "lease") endDescendants();
  // What it left running may hold its pipes open.
  await Promise.race([closed, new Promise((go) => setTimeout(go, GRACE_MS))]);
  copySessions();
  tell("exited", { code: code ?? 128 + constants.signals[signal], ms, cause });
  fs.writeFileSync("ended", "");
  process.exit();
});
