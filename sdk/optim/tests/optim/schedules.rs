use std::f64::consts::PI;

use host_optim::{Schedule, ScheduleConfig};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::reference::{facts, parse};

#[derive(Deserialize)]
struct Case {
    config: ScheduleConfig,
    losses: Vec<f64>,
    rates: Vec<f64>,
}

fn through_json(schedule: &Schedule) -> Schedule {
    serde_json::from_str(&serde_json::to_string(schedule).expect("JSON")).expect("a schedule")
}

fn assert_follows(config: Value, epochs: usize, formula: impl Fn(f64) -> f64) {
    let config: ScheduleConfig = parse(config);
    let schedule = Schedule::new(&config, epochs);
    for epoch in (0..epochs * 7).map(|step| step as f64 / 7.0) {
        assert!((schedule.rate(epoch) - formula(epoch)).abs() < 1e-14 * config.rate, "at {epoch}");
    }
}

#[test]
fn rates_equal_pytorchs_with_a_checkpoint_at_every_epoch() {
    for Case { config, losses, rates } in facts::<Vec<Case>>("schedules") {
        assert_eq!(config.check(), Ok(()));
        let mut schedule = Schedule::new(&config, losses.len());
        for (epoch, rates) in rates.chunks(rates.len() / losses.len()).enumerate() {
            for (step, expected) in rates.iter().enumerate() {
                let rate = schedule.rate(epoch as f64 + step as f64 / rates.len() as f64);
                assert!((rate - expected).abs() < 1e-12 * config.rate, "{config:?} in {epoch}");
            }
            if config.needs_monitor() {
                schedule.observe(epoch, losses[epoch]);
            }
            schedule = through_json(&schedule);
        }
    }
}

#[test]
fn cassava_warms_up_from_half_and_then_counts_its_period() {
    let config = json!({
        "rate": 1e-4,
        "warm_up": {"epochs": 1, "from": 0.5},
        "decay": {"name": "cosine_restarts", "period": 9, "floor": 1e-6},
    });
    assert_follows(config, 12, |e| match e {
        ..1.0 => 0.5e-4 * (1.0 + e),
        _ => 1e-6 + 99e-6 * (1.0 + libm::cos(PI * ((e - 1.0) % 9.0) / 9.0)) / 2.0,
    });
}

#[test]
fn bengali_restarts_every_35_epochs() {
    let config = json!({"rate": 0.015, "decay": {"name": "cosine_restarts", "period": 35}});
    assert_follows(config, 105, |e| 0.015 * (1.0 + libm::cos(PI * (e % 35.0) / 35.0)) / 2.0);
}

#[test]
fn a_warm_up_may_fill_the_stage() {
    let config = parse(json!({"rate": 1, "warm_up": {"epochs": 2}, "decay": {"name": "cosine"}}));
    let schedule = Schedule::new(&config, 2);
    assert_eq!([0.0, 1.5, 2.0].map(|epoch| schedule.rate(epoch)), [0.0, 0.75, 0.0]);
}

#[test]
fn a_plateau_starts_after_the_warm_up_and_survives_losses_that_are_not_finite() {
    let decay = json!({"name": "halve_on_plateau", "patience": 1});
    let config = parse(json!({"rate": 1, "warm_up": {"epochs": 2}, "decay": decay}));
    let mut schedule = Schedule::new(&config, 8);
    let losses = [0.1, 0.2, f64::INFINITY, f64::NAN, 3.0, 2.0, 1.9999, 2.0];
    let rates_after = [0.5, 1.0, 1.0, 0.5, 0.5, 0.5, 0.5, 0.25];
    for (epoch, (loss, rate)) in losses.into_iter().zip(rates_after).enumerate() {
        schedule.observe(epoch, loss);
        assert_eq!(through_json(&schedule), schedule);
        assert_eq!(schedule.rate(epoch as f64 + 1.0), rate, "after epoch {epoch}");
    }
}
