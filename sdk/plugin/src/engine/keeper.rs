//! Saves a training now and then, and when it is told to stop, so that it can go on exactly there.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use host_abi::names::RESUMED;
use host_abi::{Digest, Fault, Numerics, TaskRequest};

use super::ledger::Ledger;
use super::state::State;
use super::{Checkpoint, Halt, Start, Watcher};
use crate::events::must_stop;
use crate::{Failure, Result};

const SHORTEST_PAUSE: Duration = Duration::from_mins(1);
/// The pause is at least so many times as long as the last save took.
const PAUSE_PER_SAVE: u32 = 100;
const LEDGER: &str = "ledger";
const SEAL: &str = "seal";

pub struct Keeper<'a> {
    task: &'a TaskRequest,
    file: PathBuf,
    due: Instant,
}

impl<'a> Keeper<'a> {
    /// Other numerics have another file: a training that mixed two could never be replayed.
    pub fn new(task: &'a TaskRequest, numerics: &Numerics) -> Result<Self> {
        let folder =
            task.state.as_ref().ok_or_else(|| Failure::task("it has no folder for its state"))?;
        let file = folder
            .join(format!("{}.safetensors", Digest::of(serde_json::to_vec(numerics)?).short()));
        Ok(Self { task, file, due: Instant::now() + pause(task, Duration::ZERO) })
    }

    /// Where an earlier try left off.
    pub fn start(&self) -> Result<Start> {
        for entry in fs_err::read_dir(self.file.with_file_name(""))? {
            let path = entry?.path();
            if path != self.file {
                if path.extension() == self.file.extension() {
                    tracing::warn!("its checkpoint has other numerics, so it starts again");
                }
                fs_err::remove_file(path)?;
            }
        }
        let read = self.file.exists().then(|| read(&self.file));
        let start = read
            .and_then(|read| read.inspect_err(|why| tracing::warn!("starting again: {why}")).ok());
        if let Some((_, ledger)) = &start {
            tracing::info!("{RESUMED} {}", ledger.steps.len());
        }
        Ok(start)
    }

    fn save(&self, state: &State<'_>, ledger: &mut Ledger) -> Result<()> {
        ledger.read_losses()?;
        let mut checkpoint = state.checkpoint()?;
        checkpoint.note(LEDGER, ledger)?;
        checkpoint.note(SEAL, &checkpoint.digest())?;
        let draft = self.file.with_extension("draft");
        checkpoint.write(&draft)?;
        // What lies before this step is never written again, so it must outlast a power cut too.
        for entry in fs_err::read_dir(&self.task.output)? {
            fs_err::File::open(entry?.path())?.sync_all()?;
        }
        fs_err::File::open(&draft)?.sync_all()?;
        Ok(fs_err::rename(draft, &self.file)?)
    }
}

impl Watcher for Keeper<'_> {
    fn after_step(&mut self, state: &State<'_>, ledger: &mut Ledger) -> Result<(), Halt> {
        let (now, stops) = (Instant::now(), must_stop());
        if stops || now >= self.due {
            self.save(state, ledger)?;
            self.due = Instant::now() + pause(self.task, now.elapsed());
        }
        if stops {
            return Err(Failure::new(
                Fault::Stopped,
                format!("saved after step {}", ledger.steps.len()),
            )
            .into());
        }
        Ok(())
    }
}

fn pause(task: &TaskRequest, last_save: Duration) -> Duration {
    task.checkpoint_seconds
        .map_or(SHORTEST_PAUSE.max(last_save * PAUSE_PER_SAVE), Duration::from_secs_f64)
}

fn read(file: &Path) -> Result<(Checkpoint, Ledger)> {
    let checkpoint = Checkpoint::read(file)?;
    if checkpoint.noted::<Digest>(SEAL)? != checkpoint.without(SEAL).digest() {
        return Err(Failure::task(format!("{} is damaged", file.display())));
    }
    let ledger = checkpoint.noted(LEDGER)?;
    Ok((checkpoint, ledger))
}
