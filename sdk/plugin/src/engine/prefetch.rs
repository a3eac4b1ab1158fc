//! Makes batches on other threads, ahead of their use and in a fixed order.

use std::sync::mpsc;
use std::thread;

use host_vision::Buffers;

use crate::{Failure, Result};

/// The buffers that one loader thread reuses, one set for each layer of steps.
#[derive(Default)]
pub struct Workspace {
    pub prepare: Buffers,
    pub pipeline: Buffers,
    pub view: Buffers,
}

/// Gives `consume` what `make` makes of each job, in the jobs' order. Each thread is at most two
/// batches ahead.
pub fn prefetch<J: Sync, B: Send, E: From<Failure>>(
    jobs: &[J],
    threads: usize,
    make: impl Fn(&J, &mut Workspace) -> Result<B> + Sync,
    mut consume: impl FnMut(&J, B) -> Result<(), E>,
) -> Result<(), E> {
    let (threads, make) = (threads.clamp(1, jobs.len().max(1)), &make);
    thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn(move || {
                let mut workspace = Workspace::default();
                let mut own = jobs.iter().skip(first).step_by(threads);
                own.try_for_each(|job| sender.send(make(job, &mut workspace)).ok())
            });
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start).collect();
        for (job, receiver) in jobs.iter().zip(receivers.iter().cycle()) {
            consume(job, receiver.recv().map_err(Failure::task)??)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_come_in_order_and_the_first_error_stops_all_threads() {
        let jobs: Vec<usize> = (0..50).collect();
        for threads in [1, 2, 7, 80] {
            let mut seen = Vec::new();
            let make = |&job: &usize, _: &mut Workspace| match job {
                30 | 33 => Err(Failure::input(job)),
                _ => Ok(job),
            };
            let result = prefetch(&jobs, threads, make, |_, batch| {
                seen.push(batch);
                Ok(())
            });
            assert_eq!((result, &seen[..]), (Err(Failure::input(30)), &jobs[..30]));
        }
    }
}
