//! A checkout with an experiment in it, a scratch home, and a provider that follows a script.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ab_harness::Usd;
use ab_harness::stored::{ResultsFolder, RunOutcome, RunRecord};
use serde_json::json;
use session_model::{Host, Tokens, Usage};
use stub_provider::{Reply, Request, Script, StubProvider, ToolCall};
use tempfile::TempDir;

pub(crate) const KEY: &str = "sk-dummy-0f3a9c41d7be5820";
pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_tool-ab");

pub(crate) struct Lab {
    root: TempDir,
    stub: Option<StubProvider>,
    pub(crate) model: &'static str,
}

/// What a finished `tool-ab` left on the terminal.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(words), "no `{words}` in:\n{said}");
        self
    }
}

impl Lab {
    /// An empty checkout.
    pub(crate) fn new() -> Self {
        let lab = Self { root: tempfile::tempdir().unwrap(), stub: None, model: "" };
        for folder in ["checkout", "home", "temp", "notes"] {
            fs::create_dir(lab.outside(folder)).unwrap();
        }
        assert!(lab.program("git").args(["init", "--quiet"]).status().unwrap().success());
        lab
    }

    /// One task, which passes once the file `done` exists, and one arm, `stock`. The model charges
    /// a dollar for a million tokens of input.
    pub(crate) fn paid(
        host: Host,
        script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let stub = StubProvider::start(Script::from_fn(script)).unwrap();
        let url = stub.url();
        let (model, provider) = match host {
            Host::Pi => (
                "mock/large",
                format!(
                    r#"[provider.settings]
                retry.baseDelayMs = 1
                compaction.keepRecentTokens = 1
                [provider.settings.providers.mock]
                baseUrl = "{url}"
                api = "anthropic-messages"
                apiKey = "$MOCK_KEY"
                models = [
                    {{ id = "large", cost = {{ input = 1, output = 0, cacheRead = 0, cacheWrite = 0 }} }},
                    {{ id = "unpriced" }},
                ]"#
                ),
            ),
            Host::Claude => (
                "sonnet",
                format!(
                    r#"[provider.env]
                ANTHROPIC_BASE_URL = "{url}"
                CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1"
                CLAUDE_CODE_MAX_RETRIES = "1"
                [prices]
                sonnet = {{ input = 1, output = 0 }}"#
                ),
            ),
            _ => (
                "gpt-5.5",
                format!(
                    r#"[provider.settings]
                model_provider = "mock"
                features.plugins = false
                [provider.settings.model_providers.mock]
                name = "mock"
                base_url = "{url}/v1"
                env_key = "MOCK_KEY"
                wire_api = "responses"
                request_max_retries = 0
                stream_max_retries = 1
                [prices]
                "gpt-5.5" = {{ input = 1, output = 0 }}"#
                ),
            ),
        };
        let lab = Self { stub: Some(stub), model, ..Self::new() };
        let (host, notes) = (host.id(), lab.outside("notes"));
        lab.write(
            "tool-ab.toml",
            &format!(
                r#"tasks = ["tasks"]
            writable = [{notes:?}]
            host.name = "{host}"
            [provider]
            keys = ["MOCK_KEY"]
            pass_env = ["NOTES", "CHECKOUT"]
            {provider}
            [[arm]]
            name = "stock"
            "#
            ),
        );
        lab.add_task("first");
        lab
    }

    pub(crate) fn add_task(&self, id: &str) {
        self.write(&format!("tasks/{id}/instruction.md"), "Make a file called done.");
        self.write(&format!("tasks/{id}/tree/README"), "A tree.\n");
        self.write(&format!("tasks/{id}/check.sh"), "test -f done\n");
        self.write(&format!("tasks/{id}/solution.sh"), "touch done\n");
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.outside("checkout").join(name)
    }

    /// `notes` is where runs may leave things for the test.
    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Adds to the end of the experiment file.
    pub(crate) fn extend(&self, text: &str) {
        self.write("tool-ab.toml", &format!("{}\n{text}\n", self.read("tool-ab.toml")));
    }

    #[track_caller]
    pub(crate) fn replace(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old));
        self.write(name, &self.read(name).replace(old, new));
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().env("PATH", env::var_os("PATH").unwrap());
        let folders =
            [("HOME", "home"), ("TMPDIR", "temp"), ("NOTES", "notes"), ("CHECKOUT", "checkout")];
        command.envs(folders.map(|(variable, folder)| (variable, self.outside(folder))));
        command.envs([("MOCK_KEY", KEY), ("ANTHROPIC_API_KEY", KEY), ("COLUMNS", "1000")]);
        // The stub relays nothing, so a host reaches no other address.
        command
            .envs(self.stub.iter().map(|stub| ("HTTPS_PROXY", stub.url())))
            .env("NO_PROXY", "127.0.0.1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub(crate) fn sh(&self, script: &str) {
        Ran::from(self.program("sh").args(["-ec", script]).output().unwrap()).exits(0);
    }

    /// Runs `tool-ab` with the words of `line`.
    pub(crate) fn tool_ab(&self, line: &str) -> Ran {
        self.program(PROGRAM).args(line.split_whitespace()).output().unwrap().into()
    }

    /// The arguments of a paid run into `out`: one repeat and a high cap, unless `flags` differ.
    pub(crate) fn run_args(&self, flags: &str) -> Vec<String> {
        let defaults =
            [["--models", self.model], ["--max-cost", "100"], ["--repeat", "1"], ["--out", "out"]];
        let defaults = defaults.into_iter().filter(|[flag, _]| !flags.contains(flag)).flatten();
        ["run"]
            .into_iter()
            .chain(defaults)
            .chain(flags.split_whitespace())
            .map(Into::into)
            .collect()
    }

    pub(crate) fn start(&self, flags: &str) -> Child {
        self.program(PROGRAM).args(self.run_args(flags)).spawn().unwrap()
    }

    pub(crate) fn run(&self, flags: &str) -> Ran {
        self.start(flags).wait_with_output().unwrap().into()
    }

    pub(crate) fn stub_url(&self) -> Option<String> {
        self.stub.as_ref().map(StubProvider::url)
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.stub.as_ref().unwrap().requests()
    }

    /// What the provider has billed, for every response that it began.
    pub(crate) fn billed(&self) -> Usd {
        let served = self.stub.as_ref().unwrap().served();
        let tokens: u64 = served.iter().filter_map(|it| Some(it.usage?.total_input().0)).sum();
        Usd::from_dollars(tokens as f64 / 1e6).unwrap()
    }

    pub(crate) fn results(&self) -> ResultsFolder {
        ResultsFolder::open(self.path("out")).unwrap()
    }

    pub(crate) fn records(&self) -> Vec<RunRecord> {
        self.results().records
    }

    pub(crate) fn outcomes(&self) -> Vec<RunOutcome> {
        self.records().iter().map(|record| record.outcome).collect()
    }

    /// The process ids that runs have left in `$NOTES/pids`.
    pub(crate) fn noted_pids(&self) -> Vec<String> {
        let noted = fs::read_to_string(self.outside("notes/pids")).unwrap_or_default();
        noted.split_whitespace().map(Into::into).collect()
    }

    /// Sends `signal` to a process that this test started; signal 0 asks whether it exists.
    pub(crate) fn signal(&self, signal: &str, pid: &str) -> bool {
        self.program("sh")
            .args(["-c", &format!("kill -{signal} {pid}")])
            .output()
            .unwrap()
            .status
            .success()
    }

    /// Whether any file of the results holds `text`.
    pub(crate) fn results_hold(&self, text: &str) -> bool {
        fn holds(path: &Path, text: &str) -> bool {
            match fs::read_dir(path) {
                Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), text)),
                Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
            }
        }
        holds(&self.path("out"), text)
    }
}

pub(crate) fn shell(request: &Request, command: &str) -> Reply {
    Reply::new().call(shell_call(request, command))
}

/// A call of whichever shell tool the request declares.
pub(crate) fn shell_call(request: &Request, command: &str) -> ToolCall {
    let tools = [("bash", "command"), ("Bash", "command"), ("exec_command", "cmd")];
    let (tool, argument) = tools.into_iter().find(|(tool, _)| request.declares(tool)).unwrap();
    ToolCall::function(tool, json!({argument: command}))
}

/// A model that runs one command, at 10 cents, and then ends its turn, at 1 cent.
pub(crate) fn runs(command: &'static str) -> impl Fn(&Request) -> Reply {
    move |request| match request.turn() {
        0 => shell(request, command).usage(cents(10)),
        _ => Reply::new().text("Done.").usage(cents(1)),
    }
}

pub(crate) fn cents(cents: u64) -> Usage {
    Usage { input: Tokens(cents * 10_000), output: Tokens(5), ..Usage::default() }
}

pub(crate) fn usd(cents: usize) -> Usd {
    Usd::from_dollars(cents as f64 / 100.0).unwrap()
}

/// Waits until `holds`, for up to two minutes. Returns whether it did.
#[must_use]
pub(crate) fn comes_true(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(120) {
        if holds() {
            return true;
        }
        thread::sleep(Duration::from_millis(10));
    }
    false
}
