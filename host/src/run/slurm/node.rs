//! A job's own side: `host job` runs one task on a node, and writes nothing but its own folders.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use host_abi::{Event, Failure, Fault, Request, TaskRequest};
use signal_hook::consts::SIGTERM;
use signal_hook::low_level::emulate_default_handler;

use super::mailbox::{Mailbox, Order, patiently};
use super::state::OUTSIDE_SIGNALS;
use crate::device::{Choice, Machine, cards};
use crate::run::local::{Cards, Local};
use crate::run::workplace::{Performed, Workplace};
use crate::setup::variable;
use crate::worker::{Answered, Died, Narrator, Workers};

/// Each report is a write to the shared folder.
const PROGRESS_PAUSE: Duration = Duration::from_secs(2);

/// Serves the order in the current folder.
pub fn serve() -> Result<()> {
    let mailbox = Mailbox(env::current_dir()?);
    if !mailbox.is_open() || mailbox.reply().is_some() {
        tracing::info!("there is nothing left to do");
        return Ok(());
    }
    let answer = mailbox.order().and_then(|order| perform(order, &mailbox));
    if let Some(signal) = cut_off_by(&answer) {
        tracing::warn!("the task was cut off by signal {signal}");
        // No reply: only Slurm knows why, and the host asks it.
        emulate_default_handler(signal)?;
    }
    let reply = answer.unwrap_or_else(|why| Err(Failure::task(format!("{why:#}"))));
    mailbox.send(&reply)?;
    reply.map(drop).map_err(|failure| anyhow!(failure))
}

fn cut_off_by(answer: &Answered<Performed>) -> Option<i32> {
    match answer {
        Ok(Err(Failure { fault: Fault::Stopped, .. })) => Some(SIGTERM),
        Ok(_) => None,
        Err(why) => {
            why.downcast_ref::<Died>()?.status.signal().filter(|it| OUTSIDE_SIGNALS.contains(it))
        }
    }
}

fn perform(order: Order, mailbox: &Mailbox) -> Answered<Performed> {
    let Order { libtorch, cuda, plugin, workplace, mut request } = order;
    let (label, node) = (request.name.clone(), variable("SLURMD_NODENAME").unwrap_or_default());
    tracing::info!("{label} starts on {node}");
    let needed = [&libtorch, &plugin].into_iter().chain(&cuda).chain(request.inputs.values());
    for path in needed {
        patiently(|| {
            let shown = path.display();
            ensure!(path.exists(), "{node} does not see {shown}; it must be in a shared folder");
            Ok(())
        })?;
    }

    let find =
        |cuda| anyhow::Ok::<Cards>((cards::choose(&cards::visible()?, Some(0), None)?, cuda));
    let cards = cuda.map(find).transpose().with_context(|| format!("{node} has no card for it"))?;
    let machine = Machine {
        device: if cards.is_some() { Choice::Cuda(None) } else { Choice::Cpu },
        threads: Some(request.compute.threads as u16),
        loader_threads: Some(request.compute.loader_threads as u16),
        fast_paths: request.compute.fast_paths,
        ..Machine::default()
    };
    let local = Local::open(Workers::on_cpu(libtorch, plugin, 1), cards, &machine, Some(1))?;
    request.compute = local.compute.clone();
    leave_room(&mut request);

    let (mut narrator, mut reported) = (Narrator::new(&label), None::<Instant>);
    let mut hear = |event: &Event| {
        narrator.tell(event);
        if let Event::Progress(_) = event {
            if reported.is_some_and(|last| last.elapsed() < PROGRESS_PAUSE) {
                return;
            }
            reported = Some(Instant::now());
        }
        // A line that is lost is no reason to lose the work.
        mailbox.post(event).ok();
    };
    Workplace(workplace).perform(request.state.is_some(), || {
        local.with_workers(true, |workers| workers.ask_and_hear(Request::Task(request), &mut hear))
    })
}

/// The node's free memory says nothing of the job's, so images keep to a quarter of that.
fn leave_room(request: &mut TaskRequest) {
    let number = |name| variable(name)?.parse::<u64>().ok().filter(|number| *number > 0);
    let per_cpu = || number("SLURM_MEM_PER_CPU")?.checked_mul(number("SLURM_CPUS_ON_NODE")?);
    let given =
        number("SLURM_MEM_PER_NODE").or_else(per_cpu).or_else(|| number("SLURM_MEM_PER_GPU"));
    if let Some(mebibytes) = given {
        request.cache.memory = request.cache.memory.min(mebibytes.saturating_mul(1 << 20) / 4);
    }
}
