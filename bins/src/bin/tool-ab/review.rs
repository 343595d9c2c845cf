//! `tool-ab review`.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use ::report::text::counted;
use ::report::{Column, Document, Table, ab, render};
use ab_harness::analysis::Results;
use ab_harness::review::{self, Key};
use anyhow::{Context, ensure};
use serde_json::json;
use toolgauge::{Exit, Output, write_text};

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
struct Place {
    folder: PathBuf,
    notes: PathBuf,
    key: PathBuf,
}

impl Place {
    fn of(args: &Args) -> anyhow::Result<Self> {
        let folder = args.at.clone().unwrap_or_else(|| args.folders[0].join("review"));
        let mut key =
            folder.file_name().context("--at needs a folder with a name of its own")?.to_owned();
        key.push("-key.json");
        Ok(Self { notes: folder.join("notes.md"), key: folder.with_file_name(key), folder })
    }
}

pub(crate) fn run(args: &Args, output: &Output) -> anyhow::Result<Exit> {
    let place = Place::of(args)?;
    output.spare([&place.notes, &place.key])?;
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

    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    write_text(key, &review.key.to_json()?)?;
    let mut files = Vec::new();
    for transcript in &review.transcripts {
        let file = folder.join(format!("{}.md", transcript.id));
        write_text(&file, &render::markdown(&ab::transcript(transcript, results.is_rehearsal())))?;
        files.push(file.display().to_string());
    }
    write_text(notes, &review.notes_template())?;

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

fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
