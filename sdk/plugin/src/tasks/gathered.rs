//! The held-out predictions of all folds, pieced together in the sheet's order.

use host_tables::{Decision, HeldOut};

use super::Context;
use super::artifacts::Subject;
use crate::data::Set;
use crate::{Predictions, Result};

pub struct Gathered {
    pub set: Set,
    /// The rows that one of the folds holds out.
    pub rows: Vec<usize>,
    pub folds: Vec<u32>,
    pub predictions: Predictions,
}

impl Gathered {
    /// `None` if the folds hold out no row of the set.
    pub fn read(
        context: &Context<'_>,
        set: &str,
        members: &[String],
        folds: &[u32],
    ) -> Result<Option<Self>> {
        let (subject, set) = (Subject::HeldOut(set.to_owned()), context.set(set)?);
        let (mut places, mut parts) = (Vec::new(), Vec::new());
        for &fold in folds {
            let rows = context.rows_of(&subject, fold, &set)?;
            if !rows.is_empty() {
                places.extend(rows.into_iter().map(|row| (row, fold)));
                parts.push(context.predictions(members, fold, &subject)?);
            }
        }
        if parts.is_empty() {
            return Ok(None);
        }
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&place| places[place]);
        let (rows, folds) = order.iter().map(|&place| places[place]).unzip();
        let predictions = Predictions::concatenate(&parts).select(&order);
        Ok(Some(Self { set, rows, folds, predictions }))
    }

    pub fn truth(&self) -> Vec<Vec<u32>> {
        self.set.truth(&self.rows)
    }

    pub fn table(&self, decisions: Vec<Decision>) -> HeldOut {
        let ids = self.rows.iter().map(|&row| self.set.ids[row].clone()).collect();
        HeldOut { ids, folds: self.folds.clone(), truth: self.truth(), decisions }
    }
}
