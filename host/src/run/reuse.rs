//! `--reuse`: an earlier run's networks and predictions, taken over after the plugin has changed.

use std::collections::BTreeMap;

use anyhow::Result;
use host_abi::{Compute, Digest, Task};

use crate::error::bad_input;
use crate::record::{Finished, Origin, Record};
use crate::registry::Registry;
use crate::root::Root;

/// A run whose tasks may be taken over.
pub struct Donor {
    pub origin: Origin,
    tasks: BTreeMap<String, Finished>,
}

impl Donor {
    pub fn find(name: &str, registry: &Registry, root: &Root) -> Result<Self> {
        let run = registry.find(name)?;
        let record: Record = (root.store.get_json(run.entry.outputs))
            .map_err(|why| bad_input!("--reuse {name}: the store lacks its record: {why:#}"))?;
        Ok(Self {
            origin: Origin { run: run.id, plugin: run.entry.plugin },
            tasks: record.tasks.into_iter().map(|task| (task.name.clone(), task)).collect(),
        })
    }

    /// The task that differs in nothing but the plugin. Those that need no libtorch are cheap, and
    /// run again so that the new plugin's ensemble is the one that is scored.
    pub fn offer(
        &self,
        task: &Task,
        inputs: &BTreeMap<String, Digest>,
        compute: &Compute,
    ) -> Option<Finished> {
        let earlier = self.tasks.get(&task.name).filter(|_| task.computes)?;
        let origin = earlier.reused_from.unwrap_or(self.origin);
        let unchanged = earlier.key == super::tasks::key(origin.plugin, task, inputs, compute);
        unchanged.then(|| Finished { reused_from: Some(origin), ..earlier.clone() })
    }
}
