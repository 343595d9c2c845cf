//! `tool-ab review`.

use std::ffi::OsString;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ::report::text::counted;
use ::report::{Column, Document, Table, ab, render};
use ab_harness::analysis::Results;
use ab_harness::review::{self, Key};
use anyhow::{Context, ensure};
use serde_json::json;
use toolgauge::{Exit, Output};

const EXAMPLES: &str = "\
Examples:
  tool-ab review results --sample 5 --seed 7    then write in results/review/notes.md
  tool-ab review results --reveal               your notes, by arm";

/// Draw transcripts to read without knowing their arm, then reveal which was which
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Results folders of one experiment
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,

    /// Runs to draw from each arm: the same task, model and repeat in all of them
    #[arg(long, value_name = "N", default_value = "5", conflicts_with = "reveal")]
    sample: NonZeroUsize,

    /// Chooses the runs and shuffles their ids
    #[arg(long, value_name = "N", default_value_t = 7, conflicts_with = "reveal")]
    seed: u64,

    /// Where the review is; its key goes beside it, as NAME-key.json [default: DIR/review]
    #[arg(long, value_name = "FOLDER")]
    at: Option<PathBuf>,

    /// Join the key to your notes
    #[arg(long)]
    reveal: bool,
}

/// The files of one review.
pub(crate) struct Place {
    folder: PathBuf,
    notes: PathBuf,
    key: PathBuf,
}

impl Place {
    /// Where the review of a results folder is, unless `--at` moves it.
    pub(crate) fn within(results: &Path) -> Self {
        Self::named(results.join("review"), "review".into())
    }

    fn of(args: &Args) -> anyhow::Result<Self> {
        let Some(folder) = &args.at else { return Ok(Self::within(&args.folders[0])) };
        let name = folder.file_name().context("--at needs a folder with a name of its own")?;
        Ok(Self::named(folder.clone(), name.into()))
    }

    fn named(folder: PathBuf, mut name: OsString) -> Self {
        name.push("-key.json");
        Self { notes: folder.join("notes.md"), key: folder.with_file_name(name), folder }
    }

    pub(crate) fn spare(&self, output: &Output) -> anyhow::Result<()> {
        output.spare([&self.notes, &self.key])
    }
}

pub(crate) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let place = Place::of(args)?;
    args.folders.iter().try_for_each(|folder| crate::spare::results(folder, output))?;
    if args.reveal { reveal(&place, output) } else { draw(args, &place, output) }?;
    Ok(Exit::Success)
}

fn draw(args: &Args, place: &Place, output: &Output) -> anyhow::Result<()> {
    let Place { folder, notes, key } = place;
    ensure!(
        fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none()),
        "{} is not empty, and may hold your notes: reveal them with --reveal, or draw elsewhere with --at",
        folder.display()
    );
    let results = Results::load(&args.folders)?;
    let review = review::draw(&results, args.sample.get(), args.seed)?;

    let mut texts = vec![(key.clone(), review.key.to_json()?)];
    let mut files = Vec::new();
    for transcript in &review.transcripts {
        let file = folder.join(format!("{}.md", transcript.id));
        files.push(file.display().to_string());
        texts.push((file, render::markdown(&ab::transcript(transcript, results.is_rehearsal()))));
    }
    texts.push((notes.clone(), review.notes_template()));
    output.write_files("`review`", &texts)?;

    let (notes, key) = (notes.display().to_string(), key.display().to_string());
    let summary = json!({ "rehearsal": results.is_rehearsal(), "transcripts": files, "notes": notes, "key": key });
    output.emit(&summary, || {
        let mut table = Table::new([Column::new("transcript")]);
        files.iter().for_each(|file| _ = table.row([file.as_str().into()]));
        let mut document = Document::new(if results.is_rehearsal() {
            "Blind review (rehearsal)"
        } else {
            "Blind review"
        });
        document
            .finding(format!(
                "Read the {} in {}.",
                counted(files.len(), "transcript"),
                folder.display()
            ))
            .finding(format!("Write what you see in {notes}, then run this command with --reveal."))
            .finding(format!("Until then, leave {key} unread."))
            .data_table(table);
        document
    })
}

fn reveal(place: &Place, output: &Output) -> anyhow::Result<()> {
    let Place { notes, key, .. } = place;
    place.spare(output)?;
    ensure!(
        key.exists(),
        "there is no review to reveal: {} is missing; draw one first, without --reveal",
        key.display()
    );
    let key =
        Key::from_json(&read(key)?).with_context(|| format!("cannot read {}", key.display()))?;
    let revealed = key.reveal(&read(notes)?);
    output.emit(&revealed, || ab::revealed(&revealed))
}

pub(crate) fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
