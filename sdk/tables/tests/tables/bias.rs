use host_random::{Draws, Seed};
use host_tables::{
    BiasScorer, BiasSearch, CmaEs, Confusion, Decision, Genetic, Matrix, Metric, Objective, Sheet,
};

/// Sums of multiples of `step` are exact, and a coarse step makes many ties.
fn on_grid(draws: &mut Draws, rows: usize, columns: usize, step: f64) -> Matrix {
    let values = (0..rows * columns).map(|_| ((draws.normal() / step).round() * step) as f32);
    Matrix::new(columns, values.collect())
}

/// Logits that are right more often than not, with labels from `0..present`.
fn problem(draws: &mut Draws, classes: usize, present: usize, step: f64) -> (Matrix, Vec<u32>) {
    let mut logits = on_grid(draws, 150, classes, step);
    let truth: Vec<u32> = (0..150).map(|_| draws.below(present) as u32).collect();
    for (row, &class) in truth.iter().enumerate() {
        logits.row_mut(row)[class as usize] += draws.below(14) as f32 - 4.0;
    }
    (logits, truth)
}

fn naive_decision(logits: &Matrix, bias: &[f32]) -> Decision {
    let mut biased = logits.add_bias(bias);
    for (index, row) in logits.iter_rows().enumerate() {
        let mut order: Vec<usize> = (0..row.len()).collect();
        order.sort_by(|&a, &b| row[b].partial_cmp(&row[a]).unwrap());
        for &class in order.iter().skip(3) {
            biased.row_mut(index)[class] = f32::NEG_INFINITY;
        }
    }
    Decision { classes: biased.argmax(), scores: Some(logits.add_bias(bias).softmax()) }
}

fn naive_recall(truth: &[u32], predicted: &[u32]) -> f64 {
    let recall = |class| {
        let rows = || truth.iter().zip(predicted).filter(|pair| *pair.0 == class);
        rows().filter(|pair| pair.0 == pair.1).count() as f64 / rows().count() as f64
    };
    let recalls = (0..=*truth.iter().max().unwrap()).map(recall);
    let recalls: Vec<f64> = recalls.filter(|recall| !recall.is_nan()).collect();
    recalls.iter().sum::<f64>() / recalls.len() as f64
}

fn searches(generations: usize) -> [BiasSearch; 2] {
    [
        BiasSearch::Genetic(Genetic { generations, ..Genetic::default() }),
        BiasSearch::CmaEs(CmaEs { generations, ..CmaEs::default() }),
    ]
}

#[test]
fn fast_evaluation_equals_the_naive_one() {
    let mut draws = Seed::new(0).draws();
    let shapes = [(2, 2, 7), (3, 3, 1), (9, 9, 113), (9, 5, 30), (20, 20, 1), (5, 5, 2)];
    for ((classes, present, count), step) in
        shapes.iter().flat_map(|&s| [(s, 0.5), (s, 1.0 / 4096.0)])
    {
        let (logits, truth) = problem(&mut draws, classes, present, step);
        let biases = on_grid(&mut draws, count, classes, step);
        let naive: Vec<_> = biases.iter_rows().map(|bias| naive_decision(&logits, bias)).collect();
        let compare = |objective, tolerance, expected: &dyn Fn(&Decision) -> f64| {
            let merits = BiasScorer::new(&logits, &truth, objective).merits(&biases);
            assert_eq!(merits.len(), count);
            for (merit, decision) in merits.into_iter().zip(&naive) {
                assert!((merit.unwrap() - expected(decision)).abs() < tolerance);
            }
        };
        compare(Objective::Recall, 1e-12, &|d| naive_recall(&truth, &d.classes));
        for metric in Metric::ALL {
            let (sign, tolerance) = match metric {
                Metric::LogLoss {} => (-1.0, 1e-6),
                // Rounding breaks the grid's ties between scores.
                Metric::RocAuc {} => (1.0, 1e-2),
                _ => (1.0, 1e-12),
            };
            compare(metric.into(), tolerance, &|d| sign * metric.of(classes, &truth, d).unwrap());
        }
    }
}

#[test]
fn a_callers_own_metric_is_maximized() {
    let (logits, truth) = problem(&mut Seed::new(1).draws(), 3, 3, 0.125);
    let false_alarms = |table: &Confusion| -f64::from(table.count(0, 2) + table.count(1, 2));
    let count = |bias: &[f32]| {
        let pairs = logits.add_bias(bias).argmax().into_iter().zip(&truth);
        pairs.filter(|&(predicted, &actual)| predicted == 2 && actual != 2).count()
    };
    assert!(count(&[0.0; 3]) > 5);
    for search in searches(150) {
        let bias = search.fit(&logits, &truth, Objective::Confusion(&false_alarms), Seed::new(0));
        assert_eq!(count(&bias), 0, "{search:?}");
    }
}

#[test]
fn log_loss_leads_to_the_centred_log_prior() {
    let (logits, truth) = (Matrix::zeros(7, 3), [0, 0, 0, 0, 1, 1, 2]);
    let ln_2 = std::f32::consts::LN_2;
    for search in searches(400) {
        let bias = search.fit(&logits, &truth, Metric::LogLoss {}, Seed::new(0));
        for (found, expected) in bias.iter().zip([ln_2, 0.0, -ln_2]) {
            assert!((found - expected).abs() < 0.01, "{search:?}: {bias:?}");
        }
    }
}

#[test]
fn the_seed_changes_the_result_and_threads_do_not() {
    let (logits, truth) = problem(&mut Seed::new(2).draws(), 12, 12, 0.125);
    for search in searches(20) {
        let fit = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| search.fit(&logits, &truth, Objective::Recall, Seed::new(seed)))
        };
        assert_eq!(fit(1, 0), fit(5, 0));
        assert_ne!(fit(1, 0), fit(1, 1));
    }
}

#[test]
fn an_undefined_objective_leaves_the_logits_alone() {
    for search in searches(3) {
        let no_rows = search.fit(&Matrix::zeros(0, 2), &[], Objective::Recall, Seed::new(0));
        let one_class = search.fit(&Matrix::zeros(2, 2), &[1, 1], Metric::RocAuc {}, Seed::new(0));
        assert_eq!([no_rows, one_class], [[0.0; 2]; 2]);
    }
}

#[test]
fn the_published_sample_reaches_the_published_recall() {
    let Some(data) = host_testing::shared_data() else {
        return;
    };
    let sheet = Sheet::read(&data.join("predictions/bengali_consonant_logits.csv"), &[]).unwrap();
    let truth = sheet.labels("0", 7).unwrap();
    let cells = sheet.rows().flat_map(|row| (2..9).map(move |column| row.number(column)));
    let logits = Matrix::new(7, cells.map(|cell| cell.unwrap() as f32).collect());
    let recall = |bias: &[f32]| naive_recall(&truth, &logits.add_bias(bias).argmax());
    assert!((recall(&[0.0; 7]) - 0.990_865).abs() < 1e-6);
    for search in searches(400) {
        for seed in [2020, 0, 1] {
            let found = recall(&search.fit(&logits, &truth, Objective::Recall, Seed::new(seed)));
            assert!(found >= 0.9930, "{search:?} with seed {seed}: {found}");
        }
    }
}
