//! Named tensors in safetensors files. Reading one never runs code.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use safetensors::{Dtype, SafeTensors, View};
use tch::{Kind, Tensor};

use crate::{Error, Result};

const TYPES: [(Kind, Dtype); 10] = [
    (Kind::Float, Dtype::F32),
    (Kind::Double, Dtype::F64),
    (Kind::Half, Dtype::F16),
    (Kind::BFloat16, Dtype::BF16),
    (Kind::Int64, Dtype::I64),
    (Kind::Int, Dtype::I32),
    (Kind::Int16, Dtype::I16),
    (Kind::Int8, Dtype::I8),
    (Kind::Uint8, Dtype::U8),
    (Kind::Bool, Dtype::BOOL),
];

/// Writes the tensors. Equal names and values give equal bytes, whatever their order, device and
/// layout in memory.
pub fn write(path: &Path, tensors: &[(String, Tensor)]) -> Result<()> {
    let mut names = BTreeSet::new();
    let mut stored = Vec::new();
    for (name, tensor) in tensors {
        if !names.insert(name) {
            return Err(Error::file(path, format!("two tensors are named `{name}`")));
        }
        let kind = tensor.kind();
        let Some(&(_, dtype)) = TYPES.iter().find(|pair| pair.0 == kind) else {
            return Err(Error::file(path, format!("`{name}` has the unsupported type {kind:?}")));
        };
        let shape = tensor.size().iter().map(|&size| size as usize).collect();
        stored.push((name, Stored { tensor, dtype, shape }));
    }
    // The library's own file writer would make the file unreadable to other users.
    let bytes = safetensors::serialize(stored, None).map_err(|error| Error::file(path, error))?;
    std::fs::write(path, bytes).map_err(|error| Error::file(path, error))
}

/// Reads a file's tensors onto the CPU, sorted by name.
pub fn read(path: &Path) -> Result<Vec<(String, Tensor)>> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    let file = SafeTensors::deserialize(&bytes)
        .map_err(|error| Error::file(path, format!("not a whole safetensors file ({error})")))?;
    let mut views = file.tensors();
    views.sort_by(|left, right| left.0.cmp(&right.0));
    let mut tensors = Vec::new();
    for (name, view) in views {
        let dtype = view.dtype();
        let Some(&(kind, _)) = TYPES.iter().find(|pair| pair.1 == dtype) else {
            return Err(Error::file(path, format!("`{name}` has the unsupported type {dtype:?}")));
        };
        let shape: Vec<i64> = view.shape().iter().map(|&size| size as i64).collect();
        let tensor = Tensor::f_from_data_size(view.data(), &shape, kind)
            .map_err(|_| Error::file(path, format!("`{name}` has an impossible shape")))?;
        tensors.push((name, tensor));
    }
    Ok(tensors)
}

/// Copies a tensor off its device only when its turn comes.
struct Stored<'a> {
    tensor: &'a Tensor,
    dtype: Dtype,
    shape: Vec<usize>,
}

impl View for Stored<'_> {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        let mut bytes = vec![0; self.data_len()];
        let in_logical_order = self.tensor.detach().contiguous();
        in_logical_order.copy_data_u8(&mut bytes, self.tensor.numel());
        bytes.into()
    }

    fn data_len(&self) -> usize {
        self.tensor.numel() * self.tensor.kind().elt_size_in_bytes()
    }
}
