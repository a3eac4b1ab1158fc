//! The held-out rows that a run gets wrong with the most confidence.

use std::collections::BTreeSet;

use host_tables::HeldOut;

use super::{Shown, Subject};

const SHOWN: usize = 12;

pub struct Mistake {
    pub id: String,
    /// The target's place.
    pub target: usize,
    pub truth: u32,
    pub predicted: u32,
    pub confidence: Confidence,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Confidence {
    /// The predicted class's own score, which is usually its probability.
    Score(f32),
    /// The one value that the class was cut from, such as a grade of 2.7.
    Value(f32),
    /// So many of the compared predictions make the same mistake. Large tables keep no scores.
    Shared { by: usize, of: usize },
}

/// A wrong prediction, by its target and row.
type Wrong = (usize, usize, Confidence);

pub fn most_confident(subject: &Subject<'_>) -> Shown<Vec<Mistake>> {
    let others = subject.scores()?.1.iter().filter_map(|other| subject.table(other).ok());
    Ok(rank(subject.held_out.as_ref()?, others))
}

/// `others` are read only if some target has no scores.
fn rank(table: &HeldOut, others: impl Iterator<Item = HeldOut>) -> Vec<Mistake> {
    let mut wrong: Vec<Wrong> = Vec::new();
    for (target, (truth, decision)) in table.truth.iter().zip(&table.decisions).enumerate() {
        for row in (0..truth.len()).filter(|&row| truth[row] != decision.classes[row]) {
            let confidence = match decision.scores.as_ref().map(|scores| scores.row(row)) {
                Some(&[value]) => Some(Confidence::Value(value)),
                Some(all) => {
                    all.get(decision.classes[row] as usize).copied().map(Confidence::Score)
                }
                None => None,
            };
            wrong.push((target, row, confidence.unwrap_or(Confidence::Shared { by: 0, of: 0 })));
        }
    }
    if wrong.iter().any(|(.., confidence)| matches!(confidence, Confidence::Shared { .. })) {
        for other in others.filter(|other| other.ids == table.ids) {
            count_shared(&mut wrong, table, &other);
        }
    }

    let strength = |&(target, row, confidence): &Wrong| match confidence {
        Confidence::Score(score) => score,
        Confidence::Value(value) => (value - table.truth[target][row] as f32).abs(),
        Confidence::Shared { by, of } => by as f32 / of.max(1) as f32,
    };
    wrong.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let mut rows = BTreeSet::new();
    let mistake = |(target, row, confidence): Wrong| Mistake {
        id: table.ids[row].to_owned(),
        target,
        truth: table.truth[target][row],
        predicted: table.decisions[target].classes[row],
        confidence,
    };
    wrong.into_iter().filter(|(_, row, _)| rows.insert(*row)).take(SHOWN).map(mistake).collect()
}

fn count_shared(wrong: &mut [Wrong], table: &HeldOut, other: &HeldOut) {
    for (target, row, confidence) in wrong {
        if let Confidence::Shared { by, of } = confidence {
            let [own, other] = [table, other].map(|it| it.decisions[*target].classes[*row]);
            *by += usize::from(own == other);
            *of += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use host_tables::{Decision, Matrix};

    use super::Confidence::{Shared, Value};
    use super::*;

    fn table(classes: [u32; 3], values: Option<[f32; 3]>) -> HeldOut {
        let scores = values.map(|values| Matrix::new(1, values.into()));
        HeldOut {
            ids: ["a", "b", "c"].into_iter().collect(),
            folds: vec![0; 3],
            truth: vec![vec![0, 4, 2]],
            decisions: vec![Decision { classes: classes.into(), scores }],
        }
    }

    fn ranked(own: &HeldOut, others: Vec<HeldOut>) -> Vec<(String, Confidence)> {
        rank(own, others.into_iter()).into_iter().map(|it| (it.id, it.confidence)).collect()
    }

    #[test]
    fn a_grade_is_ranked_by_its_distance_from_the_truth() {
        let found = ranked(&table([1, 1, 2], Some([1.2, 0.9, 2.4])), Vec::new());
        assert_eq!(found, [("b".into(), Value(0.9)), ("a".into(), Value(1.2))]);
    }

    #[test]
    fn without_scores_the_mistakes_that_most_others_share_come_first() {
        let others = vec![table([1, 3, 2], None), table([3, 3, 0], None)];
        let shared = |id: &str, by| (id.to_owned(), Shared { by, of: 2 });
        assert_eq!(ranked(&table([1, 3, 2], None), others), [shared("b", 2), shared("a", 1)]);
    }
}
