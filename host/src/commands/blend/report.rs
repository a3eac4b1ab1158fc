//! Each file's score beside the blend's, and what the difference is worth.

use anyhow::Result;
use host_blend::{Fitted, Gain, Method};
use host_random::Seed;
use host_tables::{Decision, Matrix, Metric};
use serde::Serialize;
use serde_json::json;

use super::Options;
use super::held_out::HeldOut;
use crate::error::bad_input;
use crate::terminal::{Answer, columns};

/// How one file, or the blend, does.
#[derive(Serialize)]
pub struct Standing {
    name: String,
    value: f64,
    right: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<f64>,
}

impl Standing {
    fn new(name: String, decision: &Decision, rows: &HeldOut, metric: Metric) -> Result<Self> {
        let value = metric.of(rows.opinions.classes(), &rows.truth, decision);
        let pairs = decision.classes.iter().zip(&rows.truth);
        Ok(Self {
            name,
            value: value.ok_or_else(|| undefined(metric))?,
            right: pairs.filter(|(found, actual)| found == actual).count(),
            weight: None,
        })
    }

    fn line(&self) -> String {
        let weight = self.weight.map(|weight| format!("{weight:.3}"));
        let (name, weight) = (&self.name, weight.unwrap_or_default());
        format!("{name}\t{:.6}\t{}\t{weight}", self.value, self.right)
    }
}

pub fn single_files(options: &Options, rows: &HeldOut) -> Result<Vec<Standing>> {
    let files = options.files.iter().zip(&rows.opinions.members);
    let standings = files.map(|(path, member)| {
        let name = path.display().to_string();
        Standing::new(name, &alone(member), rows, options.metric)
    });
    standings.collect()
}

pub struct Report<'a> {
    options: &'a Options,
    method: &'a Method,
    rows: &'a HeldOut,
    files: Vec<Standing>,
    best: usize,
    blend: Standing,
    fits: usize,
    gain: Gain,
}

impl<'a> Report<'a> {
    pub fn new(
        options: &'a Options,
        method: &'a Method,
        rows: &'a HeldOut,
        mut files: Vec<Standing>,
        fits: &[Fitted],
        decision: &Decision,
    ) -> Result<Self> {
        for fit in fits {
            if let Fitted::Weights { weights } = fit {
                for (file, weight) in files.iter_mut().zip(weights) {
                    *file.weight.get_or_insert(0.0) += weight / fits.len() as f64;
                }
            }
        }
        let metric = options.metric;
        let sign = if metric.higher_is_better() { -1.0 } else { 1.0 };
        let loss = |file: &usize| sign * files[*file].value;
        let best = (0..files.len()).min_by(|a, b| loss(a).total_cmp(&loss(b)));
        let best = best.unwrap_or_default();
        let (baseline, classes) = (alone(&rows.opinions.members[best]), rows.opinions.classes());
        let seed = Seed::new(0);
        let gain = Gain::bootstrap(metric, classes, &rows.truth, decision, &baseline, seed);
        Ok(Self {
            options,
            method,
            rows,
            files,
            best,
            blend: Standing::new(format!("blend ({})", method.name()), decision, rows, metric)?,
            fits: fits.len(),
            gain: gain.ok_or_else(|| undefined(metric))?,
        })
    }

    pub fn answer(&self) -> Answer {
        let (metric, rows) = (self.options.metric.name(), self.rows.truth.len());
        let weight = self.files[0].weight.map_or("", |_| "weight");
        let header = format!("file\t{metric}\tright of {rows}\t{weight}");
        let standings = self.files.iter().chain([&self.blend]).map(Standing::line);
        let table = columns(std::iter::once(header).chain(standings));
        let text = format!("{table}\n{}\n", self.remarks().join("\n"));
        let json = json!({
            "score": { "metric": metric, "value": self.blend.value },
            "right": self.blend.right,
            "rows": rows,
            "method": self.method,
            "folds": self.fold_source().map(|source| json!({ "count": self.fits, "source": source })),
            "files": self.files,
            "best": self.files[self.best].name,
            "gain": self.gain,
            "verdict": self.verdict().0,
            "out": self.options.out.as_ref().map(|out| out.display().to_string()),
        });
        Answer::new(text, json)
    }

    fn remarks(&self) -> Vec<String> {
        let (Gain { value, low, high }, best) = (self.gain, &self.files[self.best].name);
        let mut lines = vec![
            format!("Gain over {best}: {value:+.6} (95% interval {low:+.6} to {high:+.6})."),
            self.verdict().1.to_owned(),
        ];
        lines.extend(self.fold_source().map(|source| {
            let count = self.fits;
            format!("Each row was scored by a fit on the other folds ({count}, {source}).")
        }));
        let (rows, labelled) = (self.rows.truth.len(), self.rows.labelled);
        if rows < labelled {
            lines.push(format!("The files cover {rows} of the {labelled} labels."));
        }
        let out = self.options.out.as_ref();
        lines.extend(out.map(|out| format!("The test blend is in {}.", out.display())));
        lines
    }

    fn fold_source(&self) -> Option<&'static str> {
        let given = self.rows.folds.is_some();
        let source = if given { "from the files" } else { "stratified" };
        self.method.is_fitted().then_some(source)
    }

    /// For programs, and for people.
    fn verdict(&self) -> (&'static str, &'static str) {
        if self.gain.is_within_noise() {
            let text = "That is within noise: these rows do not show that the blend is better.";
            ("noise", text)
        } else if self.gain.low > 0.0 {
            let text = "The blend is better than the best file, by more than noise.";
            ("better", text)
        } else {
            let text = "The blend is worse than the best file, by more than noise.";
            ("worse", text)
        }
    }
}

fn alone(member: &Matrix) -> Decision {
    Decision::from_probabilities(member.clone())
}

fn undefined(metric: Metric) -> anyhow::Error {
    let name = metric.name();
    bad_input!("{name} is undefined on these rows; it needs labels of at least two classes")
}
