//! Chooses a network's training rows. Every image that it ever sees in training passes through here.

use std::collections::{BTreeMap, BTreeSet};

use host_abi::{Digest, Outputs};
use serde::{Deserialize, Serialize};

use super::artifacts::{self, TRAIN};
use super::teachers::{self, Guess};
use super::training_rows::{self, Chosen};
use super::{Context, duplicates};
use crate::data::{Sample, Set};
use crate::engine::Row;
use crate::recipe::{Clean, Extra, PseudoLabels};
use crate::{Failure, Result};

#[derive(Serialize, Deserialize)]
pub struct ChooseRows {
    /// Pretraining has none. It serves all folds, so it must avoid all their held-out rows.
    pub fold: Option<u32>,
    /// The sets that have folds, whether or not this network trains on them.
    pub scored: Vec<String>,
    /// The labelled sets to train on.
    pub labelled: Vec<Extra>,
    pub pseudo_labels: Option<PseudoLabels>,
    pub clean: Option<Clean>,
    /// From the competition's classes to the member's own.
    pub classes: Option<Vec<u32>>,
}

/// What makes two images one: equal files, or a group of the `duplicates` task.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    File(Digest),
    Group(u32),
}

impl ChooseRows {
    /// The sets that the rows can come from.
    pub fn sources(&self) -> Vec<String> {
        let labelled = self.labelled.iter().map(|extra| &extra.name);
        labelled.chain(self.pseudo_labels.iter().map(|pseudo| &pseudo.input)).cloned().collect()
    }

    pub(super) fn run(self, context: &Context<'_>) -> Result<Outputs> {
        let sets =
            self.sources().iter().map(|name| context.set(name)).collect::<Result<Vec<_>>>()?;
        let mut left_out = Vec::new();
        let mut rows = Vec::new();
        for (place, extra) in self.labelled.iter().enumerate() {
            let mut own = self.labelled_rows(place, &sets[place], extra, context)?;
            if let Some(clean) = self.clean.filter(|_| extra.name == TRAIN) {
                let suspects = teachers::read(context.input(&artifacts::suspects())?)?;
                left_out.extend(apply(clean, &suspects, &sets[place].labels[0], &mut own));
            }
            rows.append(&mut own);
        }
        if let (Some(PseudoLabels { input, share }), Some(fold)) = (&self.pseudo_labels, self.fold)
        {
            let mut guesses =
                teachers::read(context.input(&artifacts::pseudo_labels(input, fold))?)?;
            guesses.truncate(share_of(guesses.len(), *share));
            guesses.sort_by_key(|guess| guess.row);
            let set = sets.len() - 1;
            let row = |Guess { row, class }| Row {
                sample: Sample { set, row },
                labels: vec![class],
                sometimes: None,
            };
            rows.extend(guesses.into_iter().map(|guess| (row(guess), "pseudo-label")));
        }
        left_out.extend(self.remove_copies(&mut rows, &sets, context)?);
        if let Some(classes) = &self.classes {
            for (row, _) in &mut rows {
                row.labels[0] = classes[row.labels[0] as usize];
                row.sometimes = row.sometimes.map(|label| classes[label as usize]);
            }
        }
        if rows.len() < 2 {
            let (name, left_out) = (&context.0.name, left_out.len());
            return Err(Failure::input(format!(
                "{name} has {} rows to train on, after {left_out} copies and suspects were left out; give it more data",
                rows.len()
            )));
        }

        training_rows::write(&context.output(&artifacts::rows("", None).file), &rows, &sets)?;
        let cells = |(Sample { set, row }, why): (Sample, &str)| {
            vec![sets[set].name.clone(), sets[set].ids[row].clone(), why.to_owned()]
        };
        context.write_csv(
            "left-out.csv",
            &["set", "id", "reason"],
            left_out.into_iter().map(cells),
        )?;
        Ok(Outputs::default())
    }

    /// Whether each of a set's rows is held out from this network.
    fn held_out(&self, set: &Set, context: &Context<'_>) -> Result<Vec<bool>> {
        if !self.scored.contains(&set.name) {
            return Ok(vec![false; set.rows()]);
        }
        let is_own = |fold: u32| self.fold.is_none_or(|own| own == fold);
        Ok(context.folds(&set.name)?.into_iter().map(|fold| fold.is_some_and(is_own)).collect())
    }

    fn labelled_rows(
        &self,
        place: usize,
        set: &Set,
        extra: &Extra,
        context: &Context<'_>,
    ) -> Result<Vec<Chosen>> {
        let (name, known) = (&set.name, set.targets[0].classes);
        if let Some(class) =
            extra.classes.iter().flat_map(BTreeMap::keys).find(|&&class| class as usize >= known)
        {
            return Err(Failure::input(format!(
                "`extra` maps class {class} of {name}, whose classes are 0 to {}; correct its `classes`",
                known - 1
            )));
        }
        let held_out = self.held_out(set, context)?;
        let chosen = |row: usize| {
            let labels = match &extra.classes {
                Some(classes) => vec![*classes.get(&set.labels[0][row])?],
                None => set.labels_of(row),
            };
            Some((Row { sample: Sample { set: place, row }, labels, sometimes: None }, "label"))
        };
        Ok((0..set.rows()).filter(|&row| !held_out[row]).filter_map(chosen).collect())
    }

    /// Removes each copy of a held-out image, and all but the first of other copies.
    fn remove_copies(
        &self,
        rows: &mut Vec<Chosen>,
        sets: &[Set],
        context: &Context<'_>,
    ) -> Result<Vec<(Sample, &'static str)>> {
        let groups =
            context.optional(&artifacts::duplicates()).map(duplicates::read).transpose()?;
        let groups = groups.unwrap_or_default();
        let group =
            |set: &Set, row| groups.get(&(set.name.clone(), row)).map(|&it| Likeness::Group(it));
        let file = |set: &Set, row: usize| Likeness::File(set.images[row].digest());

        let mut forbidden = BTreeSet::new();
        for name in &self.scored {
            let set = context.set(name)?;
            let held_out = self.held_out(&set, context)?;
            for row in (0..set.rows()).filter(|&row| held_out[row]) {
                forbidden.extend(group(&set, row).into_iter().chain([file(&set, row)]));
            }
        }
        let (mut seen, mut removed) = (BTreeSet::new(), Vec::new());
        rows.retain(|&(Row { sample, .. }, _)| {
            let (set, row) = (&sets[sample.set], sample.row);
            // The competition's own rows are taken as given, unless the recipe has `duplicates`.
            let same_file = set.name != TRAIN && forbidden.contains(&file(set, row));
            let group = group(set, row);
            let reason = if same_file || group.as_ref().is_some_and(|it| forbidden.contains(it)) {
                Some("a copy of a held-out image")
            } else {
                group.and_then(|it| (!seen.insert(it)).then_some("a copy of an earlier row"))
            };
            removed.extend(reason.map(|reason| (sample, reason)));
            reason.is_none()
        });
        Ok(removed)
    }
}

/// Rounded down, but not because 0.29 × 100 comes out just under 29.
fn share_of(count: usize, share: f64) -> usize {
    (count as f64 * share + 1e-9) as usize
}

/// Changes the rows, and returns those that it drops. `suspects` are the most confident first.
fn apply(
    clean: Clean,
    suspects: &[Guess],
    labels: &[u32],
    rows: &mut Vec<Chosen>,
) -> Vec<(Sample, &'static str)> {
    let mut by_class: BTreeMap<u32, Vec<&Guess>> = BTreeMap::new();
    for guess in suspects {
        by_class.entry(labels[guess.row]).or_default().push(guess);
    }
    let share = match clean {
        Clean::Flip { share } | Clean::Drop { share } => share,
        Clean::FlipAtRandom { .. } => 1.0,
    };
    let picked = by_class.values().flat_map(|errors| &errors[..share_of(errors.len(), share)]);
    let picked: BTreeMap<usize, u32> = picked.map(|guess| (guess.row, guess.class)).collect();

    let mut dropped = Vec::new();
    rows.retain_mut(|(row, origin)| {
        let Some(&class) = picked.get(&row.sample.row) else {
            return true;
        };
        match clean {
            Clean::Flip { .. } => (row.labels[0], *origin) = (class, "flipped"),
            Clean::FlipAtRandom { .. } => row.sometimes = Some(class),
            Clean::Drop { .. } => dropped.push((row.sample, "a suspect label")),
        }
        !matches!(clean, Clean::Drop { .. })
    });
    dropped
}

#[cfg(test)]
mod tests {
    use host_tables::{Matrix, Sheet};

    use super::*;

    /// The authors' log of their binary model says that dropping 5% took 99 rows.
    #[test]
    fn dropping_takes_as_many_rows_as_it_did_for_the_cassava_authors() {
        let Some(data) = host_testing::shared_data() else {
            return;
        };
        let sheet = Sheet::read(&data.join("predictions/cassava_oof_a.csv"), &["label"]).unwrap();
        let labels = sheet.labels("label", 5).unwrap();
        let columns = ["c0", "c1", "c2", "c3", "c4"].map(|name| sheet.column(name).unwrap());
        let values = sheet.rows().flat_map(|row| columns.map(|at| row.number(at).unwrap() as f32));
        let classes = Matrix::new(5, values.collect()).argmax().into_iter().enumerate();
        let errors = classes.filter(|&(row, class)| class != labels[row]);
        let suspects: Vec<_> = errors.map(|(row, class)| Guess { row, class }).collect();

        let row = |row| {
            (Row { sample: Sample { set: 0, row }, labels: vec![labels[row]], sometimes: None }, "")
        };
        let mut rows: Vec<_> = (0..labels.len()).map(row).collect();
        assert_eq!(apply(Clean::Drop { share: 0.05 }, &suspects, &labels, &mut rows).len(), 99);
        assert_eq!(rows.len(), 21_397 - 99);
    }
}
