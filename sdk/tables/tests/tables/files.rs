use host_random::Seed;
use host_tables::{Assignment, Decision, HeldOut, Ids, Matrix};

use crate::layout;

fn ids() -> Vec<String> {
    ["007", "1e5", "a, \"b\""].map(str::to_owned).to_vec()
}

#[test]
fn ids_are_found_where_a_plain_search_finds_them() {
    let mut draws = Seed::new(0).draws();
    for size in 0..40 {
        let mut ours: Vec<String> = (0..size).map(|length| "é".repeat(length)).collect();
        draws.shuffle(&mut ours);
        // Stretches in our order, with gaps and strangers.
        let mut theirs = [&ours[size / 2..], &ids(), &ours].concat();
        theirs.retain(|_| draws.chance(0.8));
        let expected: Vec<_> =
            theirs.iter().map(|id| ours.iter().position(|it| it == id)).collect();
        let (packed, ours) = (Ids::from_iter(&theirs), Ids::from_iter(ours));
        assert_eq!((packed.rows_in(&ours).collect(), packed.to_vec()), (expected, theirs));
    }
}

#[test]
fn an_assignment_survives_its_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (count, held_out_in) in [(1, vec![None; 3]), (2, vec![Some(1), None, Some(0)])] {
        let assignment = Assignment { count, held_out_in };
        assignment.write(file.path(), &ids()).unwrap();
        assert_eq!(Assignment::read(file.path()).unwrap(), (ids().iter().collect(), assignment));
    }
    let text = std::fs::read_to_string(file).unwrap();
    assert_eq!(text, "id,fold\n007,1\n1e5,\n\"a, \"\"b\"\"\",0\n");
}

#[test]
fn held_out_scores_keep_every_bit() {
    let mut draws = Seed::new(0).draws();
    let any = std::iter::repeat_with(|| f32::from_bits(draws.bits() as u32));
    // The first is the value that changes when it is parsed as `f64` and then narrowed.
    let edges = [7.038_531e-26, -0.0, f32::MAX, f32::from_bits(1)];
    let values = edges.into_iter().chain(any.filter(|x| x.is_finite()));
    let scores = Matrix::new(200, values.take(600).collect());
    let held_out = HeldOut {
        ids: ids().iter().collect(),
        folds: vec![0, 2, 1],
        truth: vec![vec![1, 0, 1], vec![199, 0, 7]],
        decisions: vec![
            Decision { classes: vec![0, 0, 1], scores: None },
            Decision::from_probabilities(scores),
        ],
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let layout = layout("image", &[("sick", 2), ("kind", 200)]);
    held_out.write(file.path(), &layout).unwrap();
    let read = HeldOut::read(file.path(), &layout).unwrap();
    assert_eq!(format!("{read:?}"), format!("{held_out:?}"));
    let text = std::fs::read_to_string(file).unwrap();
    assert!(text.starts_with("image,fold,sick,sick_predicted,kind,kind_predicted,kind_0,kind_1,"));
}
