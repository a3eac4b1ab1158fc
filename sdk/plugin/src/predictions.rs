//! The raw outputs of many networks on the same rows, and their file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use host_nn::tensor_file;
use host_tables::Matrix;
use tch::Tensor;

use crate::{Failure, Result};

/// One network's outputs under one view.
#[derive(Debug, Clone)]
pub struct Prediction {
    /// The member's name.
    pub member: String,
    /// The snapshot, by the epochs that it was trained for.
    pub epoch: usize,
    /// The view's place in the member's list.
    pub view: usize,
    /// As the network gave them: logits, or a regression's values.
    pub outputs: Vec<Matrix>,
}

/// Predictions for the same rows, in the recipe's order of members.
///
/// Held-out rows have one for each member, snapshot and view, pieced together from the folds.
/// Test rows have one for each fold too.
#[derive(Debug, Clone, Default)]
pub struct Predictions(Vec<Arc<Prediction>>);

impl FromIterator<Prediction> for Predictions {
    fn from_iter<I: IntoIterator<Item = Prediction>>(all: I) -> Self {
        Self(all.into_iter().map(Arc::new).collect())
    }
}

impl Predictions {
    /// Each prediction.
    pub fn iter(&self) -> impl Iterator<Item = &Prediction> {
        self.0.iter().map(Arc::as_ref)
    }

    /// Those that pass a test. Nothing is copied.
    pub fn filter(&self, keep: impl Fn(&Prediction) -> bool) -> Self {
        Self(self.0.iter().filter(|each| keep(each)).cloned().collect())
    }

    /// Split by a key, in the order in which the keys first come.
    pub fn group_by<K: PartialEq>(&self, key: impl Fn(&Prediction) -> K) -> Vec<(K, Self)> {
        let mut groups: Vec<(K, Self)> = Vec::new();
        for each in &self.0 {
            let key = key(each);
            match groups.iter_mut().find(|(other, _)| *other == key) {
                Some((_, group)) => group.0.push(Arc::clone(each)),
                None => groups.push((key, Self(vec![Arc::clone(each)]))),
            }
        }
        groups
    }

    /// Split by member.
    pub fn by_member(&self) -> Vec<(String, Self)> {
        self.group_by(|each| each.member.clone())
    }

    /// The mean of one output.
    pub fn mean(&self, output: usize) -> Matrix {
        Matrix::mean(&self.iter().map(|each| &each.outputs[output]).collect::<Vec<_>>())
    }

    /// The mean of one output's softmax.
    pub fn mean_probabilities(&self, output: usize) -> Matrix {
        let all: Vec<_> = self.iter().map(|each| each.outputs[output].softmax()).collect();
        Matrix::mean(&all.iter().collect::<Vec<_>>())
    }

    pub(crate) fn append(&mut self, mut others: Self) {
        self.0.append(&mut others.0);
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        self.map(|_, _, matrix| matrix.select(rows))
    }

    /// The rows of all parts, one part after the other. The parts come from like networks.
    pub(crate) fn concatenate(parts: &[Self]) -> Self {
        parts[0].map(|place, output, _| {
            Matrix::stack(parts.iter().map(|part| &part.0[place].outputs[output]))
        })
    }

    fn map(&self, change: impl Fn(usize, usize, &Matrix) -> Matrix) -> Self {
        let changed = |(place, each): (usize, &Prediction)| {
            let outputs = each.outputs.iter().enumerate();
            Prediction {
                member: each.member.clone(),
                outputs: outputs.map(|(output, matrix)| change(place, output, matrix)).collect(),
                ..*each
            }
        };
        self.iter().enumerate().map(changed).collect()
    }

    /// Writes one member's, as rows × size tensors named `epoch-E.view-V.output-O`.
    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let mut tensors = Vec::new();
        for Prediction { epoch, view, outputs, .. } in self.iter() {
            for (output, matrix) in outputs.iter().enumerate() {
                tensors.push((
                    format!("epoch-{epoch}.view-{view}.output-{output}"),
                    tensor_of(matrix),
                ));
            }
        }
        tensor_file::write(path, &tensors).map_err(Failure::task)
    }

    pub(crate) fn read(path: &Path, member: &str) -> Result<Self> {
        let mut sorted: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for (name, tensor) in tensor_file::read(path).map_err(Failure::task)? {
            let numbers = name.split(['-', '.']).filter_map(|word| word.parse().ok());
            let [epoch, view, output] = numbers.collect::<Vec<usize>>()[..] else {
                return Err(Failure::task(format!("{} holds no predictions", path.display())));
            };
            sorted.entry((epoch, view)).or_default().insert(output, matrix_of(&tensor)?);
        }
        let prediction = |((epoch, view), outputs): (_, BTreeMap<_, _>)| {
            let (member, outputs) = (member.to_owned(), outputs.into_values().collect());
            Prediction { member, epoch, view, outputs }
        };
        Ok(sorted.into_iter().map(prediction).collect())
    }
}

pub(crate) fn tensor_of(matrix: &Matrix) -> Tensor {
    Tensor::from_slice(matrix.values()).view([matrix.rows() as i64, matrix.columns() as i64])
}

pub(crate) fn matrix_of(tensor: &Tensor) -> Result<Matrix> {
    let (_, columns) = tensor.size2().map_err(Failure::task)?;
    let values = Vec::try_from(tensor.reshape(-1)).map_err(Failure::task)?;
    Ok(Matrix::new(columns as usize, values))
}
