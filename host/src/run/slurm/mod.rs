//! Tasks as Slurm jobs over a shared folder. A job only fills its task's workplace; the process that
//! submits it moves the files into the store and writes the registry.

mod job;
mod mailbox;
mod node;
mod orphans;
mod queue;
mod resources;
mod state;
mod tools;

use std::collections::BTreeSet;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use fs_err as fs;
use host_abi::{Digest, Task, TaskRequest};

use self::job::{Job, Outcome};
use self::mailbox::{Mailbox, Order, Reply, patiently};
pub use self::node::serve;
pub use self::orphans::{going, open_mailboxes, require_no_job};
use self::queue::{Cancel, Queue, Sighting};
pub use self::resources::{Options, Resources};
use self::state::{End, Listed};
use super::workplace::{Performed, Workplace};
use crate::error::bad_input;
use crate::files;
use crate::store::Store;
use crate::worker::Workers;
use crate::worker::stop::{self, Stoppable};

/// Jobs in the queue at once: enough to fill a share of a cluster, and few enough to be polite.
pub const DEFAULT_JOBS: usize = 100;
/// So many jobs in a row may be cut off without taking their task further.
const MOST_SETBACKS: u32 = 3;
const LONGEST_RETRY_PAUSE: Duration = Duration::from_mins(2);

pub struct Cluster {
    resources: Resources,
    /// The folder of the mailboxes.
    jobs: PathBuf,
    script: String,
    workers: Workers,
    cuda: Option<PathBuf>,
    queue: Arc<Queue>,
    has_given_up: AtomicBool,
    devices: Mutex<BTreeSet<String>>,
}

enum Start<'a> {
    Job(Job<'a>),
    /// By a job that ended while no host was there.
    Done(Box<Performed>),
}

/// While one lives, a signal cancels the run's jobs and waits.
struct Presence(Arc<Queue>);

impl Stoppable for Presence {
    fn ask_to_stop(&self) {
        self.0.cancel(Cancel::Always);
    }
}

impl Cluster {
    pub fn open(
        store: &Store,
        resources: Resources,
        workers: Workers,
        cuda: Option<PathBuf>,
    ) -> Result<Self> {
        let jobs = store.jobs();
        // Jobs that are there to be picked up may fill the user's share of the queue.
        if !Mailbox::all(&jobs, None)?.iter().any(Mailbox::is_open) {
            let kinds = BTreeSet::from([true, false].map(|it| resources.arguments(it)));
            kinds.iter().try_for_each(|arguments| try_out(arguments))?;
        }
        // It holds no text of the user's: Slurm starts it in the job's mailbox.
        let script = format!("#!/bin/sh\nexec ../{} job --verbose\n", copy_host(store)?);
        Ok(Self {
            resources,
            jobs,
            script,
            workers,
            cuda,
            queue: Arc::new(Queue::new()),
            has_given_up: AtomicBool::new(false),
            devices: Mutex::default(),
        })
    }

    /// What is asked for. Which card a job gets is known only once it runs.
    pub fn card(&self) -> Option<String> {
        self.resources.card.clone()
    }

    /// Takes back the jobs that have not started.
    pub fn give_up(&self) {
        self.has_given_up.store(true, Ordering::Relaxed);
        self.queue.cancel(Cancel::IfPending);
    }

    /// Sees a task through, in as many jobs as it takes.
    pub fn perform(
        &self,
        task: &Task,
        key: Digest,
        request: TaskRequest,
        workplace: &Workplace,
    ) -> Result<Reply> {
        let order = Order {
            libtorch: self.workers.setting.libtorch.clone(),
            cuda: self.cuda.clone().filter(|_| task.computes),
            plugin: self.workers.plugin.clone(),
            workplace: workplace.0.clone(),
            request,
        };
        let presence = Arc::new(Presence(Arc::clone(&self.queue)));
        stop::wait_for(Arc::<Presence>::downgrade(&presence));
        let reply = self.persist(task, key, &order);
        drop(presence);
        if !matches!(reply, Ok(Ok(_))) {
            stop::stand_by();
        }
        reply
    }

    fn persist(&self, task: &Task, key: Digest, order: &Order) -> Result<Reply> {
        let (name, mut reached, mut setbacks) = (&task.name, 0, 0);
        loop {
            let mut job = match self.start(task, key, order)? {
                Start::Job(job) => job,
                Start::Done(work) => return self.receive(*work, key, order).map(Ok),
            };
            let (end, state) = match job.follow(name) {
                Outcome::Done(work) => return self.receive(*work, key, order).map(Ok),
                Outcome::Failed(mut failure) => {
                    job.mailbox.close()?;
                    failure.message = format!("{}\n{}", failure.message, job.point_to_log());
                    return Ok(Err(failure));
                }
                Outcome::Silent(end, state) => (end, state),
            };
            job.mailbox.close()?;
            // Only a training keeps what it has done.
            if task.trains && job.reached > reached {
                (reached, setbacks) = (job.reached, 0);
            } else if end != End::Preempted {
                setbacks += 1;
            }
            let remedy = match end {
                End::Final(remedy) => remedy,
                _ if setbacks < MOST_SETBACKS => {
                    self.require_wanted()?;
                    tracing::info!("{name}: job {} is {state}; submitting it again", job.id);
                    continue;
                }
                _ => "its last few got no further, so raise --slurm-time or --slurm-memory",
            };
            bail!("the job of `{name}` is {state}; {remedy}; {}", job.quote_log());
        }
    }

    /// A job that an earlier host left, or else a new one.
    fn start(&self, task: &Task, key: Digest, order: &Order) -> Result<Start<'_>> {
        static WARNING: Once = Once::new();
        let (name, mut pause) = (&task.name, Duration::from_secs(1));
        loop {
            if let Some(earlier) = self.pick_up(name, key)? {
                return Ok(earlier);
            }
            self.require_wanted()?;
            let mailbox = Mailbox::create(&self.jobs, key, order)?;
            let job_name = format!("{name}@{}", mailbox.name());
            let arguments = self.resources.arguments(task.computes);
            match tools::submit(&self.script, &job_name, &mailbox.0, &mailbox.log(), &arguments) {
                Ok(id) => {
                    tracing::debug!("{name}: submitted job {id}");
                    return Ok(Start::Job(Job::new(id, mailbox, &self.queue)));
                }
                // The job may have been taken all the same, so its mailbox stays open.
                Err(why) if tools::is_passing(&why) => {
                    WARNING.call_once(|| tracing::warn!("{why:#}; trying again until it passes"));
                    let failed = Instant::now();
                    while failed.elapsed() < pause && !stop::is_stopping() {
                        mailbox::pause(failed);
                    }
                    pause = LONGEST_RETRY_PAUSE.min(pause * 2);
                }
                Err(why) => {
                    mailbox.remove()?;
                    return Err(why.context(format!("cannot submit `{name}`")));
                }
            }
        }
    }

    /// A job that is going or has done the task. The mailboxes of any others are removed.
    fn pick_up(&self, name: &str, key: Digest) -> Result<Option<Start<'_>>> {
        for mailbox in Mailbox::all(&self.jobs, Some(key))?.into_iter().filter(Mailbox::is_open) {
            match (self.settled(&mailbox), mailbox.reply()) {
                (_, Some(Ok(work))) => return Ok(Some(Start::Done(Box::new(work)))),
                (Some(job), None) if job.end().is_none() => {
                    tracing::info!("{name}: picking up job {}", job.id);
                    return Ok(Some(Start::Job(Job::new(job.id, mailbox, &self.queue))));
                }
                _ => mailbox.remove()?,
            }
        }
        Ok(None)
    }

    /// The mailbox's job, once it is clear whether that goes on.
    fn settled(&self, mailbox: &Mailbox) -> Option<Listed> {
        let (name, began) = (mailbox.name(), Instant::now());
        loop {
            match self.queue.look(began, |job| job.name.ends_with(&name)) {
                Some(Sighting::Forgotten) => return None,
                Some(Sighting::Listed(job)) if !job.is_completing() => return Some(job),
                _ => mailbox::pause(began),
            }
        }
    }

    /// Waits until this machine sees the very files that the job wrote.
    fn receive(&self, work: Performed, key: Digest, order: &Order) -> Result<Performed> {
        let workplace = Workplace(order.workplace.clone());
        let arrived = patiently(|| {
            ensure!(workplace.written()? == work.files, "they have other digests");
            Ok(())
        });
        ensure!(arrived.is_ok() || !stop::is_stopping(), "the run has ended");
        Mailbox::all(&self.jobs, Some(key))?.iter().try_for_each(Mailbox::remove)?;
        arrived.with_context(|| {
            let (name, folder) = (&order.request.name, workplace.output());
            format!("the files of `{name}` have not reached {} as written", folder.display())
        })?;
        self.note_device(&work);
        Ok(work)
    }

    fn note_device(&self, work: &Performed) {
        let Some(numerics) = &work.outputs.numerics else { return };
        let mut devices = self.devices.lock().unwrap_or_else(PoisonError::into_inner);
        if devices.insert(numerics.device.clone()) && devices.len() > 1 {
            tracing::warn!(
                "the jobs compute on unlike devices, {devices:?}, so another run may give other \
                 bits; --slurm-gpu or --slurm-option constraint=… keeps to one"
            );
        }
    }

    fn require_wanted(&self) -> Result<()> {
        let is_over = stop::is_stopping() || self.has_given_up.load(Ordering::Relaxed);
        if is_over { Err(anyhow!("the run has ended")) } else { Ok(()) }
    }
}

/// Refuses now what Slurm would refuse after the data has been hashed, or a day later.
fn try_out(arguments: &[String]) -> Result<()> {
    match tools::try_out(arguments) {
        Err(why) if !tools::is_passing(&why) && !why.is::<std::io::Error>() => {
            Err(bad_input!("Slurm takes no job with {}: {why:#}", arguments.join(" ")))
        }
        other => other,
    }
}

/// Nodes run a copy in the store, since `host` may lie where they cannot see it, or be rebuilt while
/// they wait. Returns the copy's name.
fn copy_host(store: &Store) -> Result<String> {
    let program = fs::read("/proc/self/exe")?;
    let name = format!("host-{}", Digest::of(&program).short());
    let (copy, _lock) = (store.jobs().join(&name), store.lock(&name, "copying host")?);
    if !fs::read(&copy).is_ok_and(|kept| kept == program) {
        files::write_whole(&copy, &program)?;
    }
    if fs::metadata(&copy)?.permissions().mode() & 0o100 == 0 {
        fs::set_permissions(&copy, Permissions::from_mode(0o755))?;
    }
    Ok(name)
}
