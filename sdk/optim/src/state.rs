//! Copies training state out to a checkpoint and back.

use std::collections::BTreeMap;

use tch::Tensor;

use crate::Named;

/// Copies, which later steps do not change.
pub fn snapshot(live: &[(String, Tensor)]) -> Named {
    live.iter().map(|(name, tensor)| (name.clone(), tensor.copy())).collect()
}

/// Overwrites each live tensor with its saved namesake, or changes nothing if the two sets differ.
///
/// Live tensors keep their device and layout, on which the bits of later steps depend.
pub fn restore(live: &mut [(String, Tensor)], saved: &[(String, Tensor)]) -> Result<(), String> {
    let mut unused: BTreeMap<_, _> = saved.iter().map(|(name, tensor)| (name, tensor)).collect();
    let mut sources = Vec::with_capacity(live.len());
    for (name, tensor) in &*live {
        let source =
            unused.remove(name).ok_or_else(|| format!("the saved state lacks `{name}`"))?;
        let (found, expected) = (describe(source), describe(tensor));
        if found != expected {
            return Err(format!("`{name}` is {found} in the saved state, but {expected} here"));
        }
        sources.push(source);
    }
    if let Some(name) = unused.keys().next() {
        return Err(format!("the saved state has `{name}`, which is unknown here"));
    }
    let _no_grad = tch::no_grad_guard();
    for ((_, tensor), source) in live.iter_mut().zip(sources) {
        tensor.copy_(source);
    }
    Ok(())
}

fn describe(tensor: &Tensor) -> String {
    format!("{:?} {:?}", tensor.kind(), tensor.size())
}
