//! `--engine harbor`, with the real Harbor and the real hosts in sandboxes of bubblewrap.

mod failures;
mod jobs;
mod rehearsal;
mod scale;
mod spending;
mod tasks;

use std::fs;

use ab_harness::stored::RunOutcome;

use crate::lab::Lab;

const ENGINE: &str = "--engine harbor";

impl Lab {
    /// Adds the `[harbor]` table. With no `network`, a host reaches only what the harness relays.
    fn with_sandboxes(self, network: bool) -> Self {
        self.write("sandboxes.py", include_str!("../../../../scripts/sandboxes.py"));
        let folder = self.outside("sandboxes");
        fs::create_dir(&folder).unwrap();
        let proxy = self.stub_url().filter(|_| network);
        let proxy =
            proxy.map(|url| format!("env = {{ HTTPS_PROXY = '{url}', NO_PROXY = '127.0.0.1' }}"));
        self.extend(&format!(
            "[harbor]\n[harbor.environment]\nimport_path = 'sandboxes:Bubblewrap'\n\
             kwargs = {{ folder = {folder:?}, programs = ['node', 'pi'], network = {network} }}\n{}",
            proxy.unwrap_or_default()
        ));
        self
    }

    /// A task in Harbor's form, whose `tests` write its reward. Its solution makes the file `done`.
    fn add_harbors_task(&self, id: &str, tests: &str) {
        let write = |name: &str, text: &str| self.write(&format!("tasks/{id}/{name}"), text);
        write("instruction.md", "<!-- a canary -->\nMake a file called done.");
        write("task.toml", "schema_version = '1.4'\n[agent]\ntimeout_sec = 200\n");
        write("environment/Dockerfile", "FROM scratch\nCOPY seed /app\n");
        write("environment/seed/README", "From the image.\n");
        write("solution/solve.sh", "#!/bin/bash\ntouch /app/done\n");
        write("tests/test.sh", &format!("#!/bin/bash\ncd /logs/verifier\n{tests}\n"));
    }

    /// How many environments have been started and not stopped.
    fn sandboxes(&self) -> usize {
        fs::read_dir(self.outside("sandboxes")).unwrap().count()
    }

    /// The outcomes of the attempts at `task`.
    fn outcomes_of(&self, task: &str) -> Vec<RunOutcome> {
        self.records().iter().filter(|run| run.key.task == task).map(|run| run.outcome).collect()
    }
}

const REWARD_IF_DONE: &str = "if [ -f /app/done ]; then echo 1; else echo 0; fi >reward.txt";
