//! This machine's processor and cards, and the workers on them.

use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Context, Result};
use host_abi::{Compute, Recorded, Request, Task, TaskRequest};
use rayon::prelude::*;
use serde_json::Value;

use super::workplace::{Performed, Workplace};
use crate::device::cards::{self, Card};
use crate::device::{self, Choice, Machine, Pool};
use crate::setup::libtorch::{Flavour, Libtorch};
use crate::worker::{Answered, Workers};

pub struct Local {
    /// For work that needs no card, which starts sooner without the CUDA libraries.
    pub on_cpu: Workers,
    /// The same for every card.
    pub compute: Compute,
    pub jobs: usize,
    cards: Pool<Card>,
    /// The library that brings CUDA in.
    cuda: PathBuf,
}

/// Cards, and the library of a libtorch that should run on them.
pub type Cards = (Vec<Card>, PathBuf);

/// The cards that `choice` asks for. Only here are the CUDA libraries fetched.
pub fn find_cards(choice: Choice, most: Option<usize>) -> Result<Option<Cards>> {
    let (visible, index) = match (choice, (choice != Choice::Cpu).then(cards::visible)) {
        (_, None) => return Ok(None),
        (Choice::Cuda(index), Some(visible)) => (visible, index),
        (_, Some(Ok(visible))) => (Ok(visible), None),
        (_, Some(Err(why))) => {
            // A command may open several sessions.
            static SAID: Once = Once::new();
            SAID.call_once(|| tracing::info!("computing on the CPU: {why:#}"));
            return Ok(None);
        }
    };
    let found = visible.and_then(|visible| {
        let cards = cards::choose(&visible, index, most)?;
        let libtorch = Libtorch::for_card(&cards[0])?;
        Ok((cards, libtorch.library(Flavour::Cuda)))
    });
    unless_auto(found, choice)
}

/// Only `auto` goes on without the card.
fn unless_auto<T>(found: Result<T>, choice: Choice) -> Result<Option<T>> {
    match found {
        Err(why) if choice == Choice::Auto => {
            tracing::warn!("computing on the CPU: {why:#}");
            Ok(None)
        }
        found => found.map(Some).context("cannot compute on CUDA (--device cpu runs without it)"),
    }
}

impl Local {
    /// By default there are as many jobs as leave each its own card or cores.
    pub fn open(
        workers: Workers,
        cards: Option<Cards>,
        machine: &Machine,
        jobs: Option<usize>,
    ) -> Result<Self> {
        let (mut cards, cuda) = cards.unwrap_or_default();
        if !cards.is_empty() {
            let working = those_that_work(cards, &workers, &cuda, machine);
            cards = unless_auto(working, machine.device)?.unwrap_or_default();
        }
        let (compute, jobs) = if let Some(card) = cards.first() {
            let ids: Vec<_> = cards.iter().map(|card| card.id.as_str()).collect();
            tracing::info!("computing on card {}: {card}", ids.join(" and "));
            let jobs = jobs.unwrap_or(cards.len());
            (device::on_card(machine, card, jobs), jobs)
        } else {
            let compute = device::on_cpu(machine);
            let jobs = jobs.unwrap_or((device::cores() / compute.threads).max(1));
            (compute, jobs)
        };
        let mut on_cpu = workers.with_threads(compute.threads);
        on_cpu.setting.crowded = jobs.saturating_mul(compute.threads) > device::cores();
        Ok(Self { on_cpu, compute, jobs, cards: Pool::new(cards), cuda })
    }

    /// The name of the cards.
    pub fn card(&self) -> Option<String> {
        self.cards.items().first().map(|card| card.name.clone())
    }

    pub fn ask(&self, label: &str, request: Request) -> Answered<Value> {
        let computes = !matches!(request, Request::Plan { .. } | Request::Demo { .. });
        // A task that is audited has the threads that it was recorded with.
        let threads = match &request {
            Request::Task(task) | Request::Replay { recorded: Recorded { task, .. }, .. } => {
                task.compute.threads
            }
            _ => self.compute.threads,
        };
        self.with_workers(computes, |workers| workers.with_threads(threads).ask(label, request))
    }

    pub fn perform(
        &self,
        task: &Task,
        request: TaskRequest,
        at: &Workplace,
    ) -> Answered<Performed> {
        let ask = |workers: Workers| workers.ask(&task.name, Request::Task(request));
        at.perform(task.trains, || self.with_workers(task.computes, ask))
    }

    /// Work that `computes` has a card for as long as it lasts, if there are any.
    pub fn with_workers<T>(&self, computes: bool, work: impl FnOnce(Workers) -> T) -> T {
        match computes.then(|| self.cards.lend()).flatten() {
            Some(card) => work(self.on_cpu.on_card(&self.cuda, &card.id)),
            None => work(self.on_cpu.clone()),
        }
    }
}

/// A card counts only once a real kernel has run on it. At least one does, or this fails.
fn those_that_work(
    cards: Vec<Card>,
    workers: &Workers,
    cuda: &Path,
    machine: &Machine,
) -> Result<Vec<Card>> {
    let probe = |card: Card| {
        let compute = device::on_card(machine, &card, 1);
        let id = &card.id;
        let workers = workers.on_card(cuda, id).with_threads(compute.threads);
        workers.probe(&compute).with_context(|| format!("no kernel runs on card {id} ({card})"))?;
        anyhow::Ok(card)
    };
    let probed: Vec<_> = cards.into_par_iter().map(probe).collect();
    if probed.iter().all(Result::is_err) {
        return probed.into_iter().collect();
    }
    let warn = |why: &anyhow::Error| tracing::warn!("{why:#}; going on without it");
    Ok(probed.into_iter().filter_map(|card| card.inspect_err(warn).ok()).collect())
}
