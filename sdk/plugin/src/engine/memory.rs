//! Whether a batch fits, found out before the system has to kill the task.

use host_nn::Pass;
use host_random::Seed;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use super::Net;
use crate::recipe::Regime;
use crate::{Failure, Result, Train};

const TRIAL_IMAGES: usize = 2;
/// The backward pass, and gaps in the heap, need this much on top of the saved activations.
const HEADROOM: f64 = 1.3;
/// A gradient, two moments, and the copies of the best and of the averaged weights.
const BYTES_PER_PARAMETER: u64 = 20;

/// The bytes that training needs besides the network.
pub struct Footprint {
    fixed: u64,
    per_image: u64,
}

impl Footprint {
    /// Measures how much a forward pass keeps. The network must be new, so that the heap has
    /// little to reuse, and is left as it was. A card reports its own lack of memory instead.
    pub fn of<T: Train>(net: &Net, regime: &Regime<T>) -> Result<Self> {
        if net.device.is_cuda() {
            return Ok(Self { fixed: 0, per_image: 0 });
        }
        let (before, classifier) = (net.copy(), net.network.classifier());
        net.parameters.train_only(|name| {
            regime.stages.iter().any(|stage| T::trains(stage.trains, name, classifier))
        });
        let pixels = vec![0; TRIAL_IMAGES * net.image_length()];
        let trial = || (net.forward(&pixels, &Pass::training(Seed::new(0))), resident());
        // The first pass also loads the kernels' code.
        let ((_kept, first), (_also_kept, second)) = (trial(), trial());
        net.assign(&before)?;
        Ok(Self {
            fixed: net.parameters.count() as u64 * BYTES_PER_PARAMETER,
            per_image: (second.saturating_sub(first) as f64 * HEADROOM) as u64
                / TRIAL_IMAGES as u64,
        })
    }

    /// The largest batch that fits now, counting what the trial has left free in the heap.
    pub fn largest_batch(&self) -> usize {
        let room = available_memory().saturating_sub(self.fixed).checked_div(self.per_image);
        room.map_or(usize::MAX, |images| (images as usize).saturating_add(TRIAL_IMAGES))
    }

    /// The bytes that a batch leaves over, or the error that names a batch which fits.
    pub fn require(&self, batch: usize, accumulate: usize) -> Result<u64> {
        let (needed, available) = (self.fixed + self.per_image * batch as u64, available_memory());
        let parts = batch.div_ceil(self.largest_batch()).next_power_of_two();
        if parts == 1 {
            return Ok(available.saturating_sub(needed));
        }
        let gigabytes = |bytes: u64| bytes as f64 / 1e9;
        Err(Failure::task(format!(
            "a batch of {batch} needs about {:.1} GB of memory, and {:.1} GB is free; keep the rows of a step with \
             --set batch={} --set accumulate={}, or lower --jobs",
            gigabytes(needed),
            gigabytes(available),
            batch.div_ceil(parts),
            accumulate * parts,
        )))
    }
}

/// The bytes that the machine, or this process's container, can still give.
pub fn available_memory() -> u64 {
    let Ok(mut system) = System::new() else {
        return u64::MAX;
    };
    system.refresh_memory();
    let container =
        system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    container.unwrap_or(u64::MAX).min(system.available_memory())
}

fn resident() -> u64 {
    let (Ok(mut system), Ok(own)) = (System::new(), sysinfo::get_current_pid()) else {
        return 0;
    };
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    system.process(own).map_or(0, sysinfo::Process::memory)
}
