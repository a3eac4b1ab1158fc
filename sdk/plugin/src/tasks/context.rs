//! A running task's way to its inputs and its folder.

use std::path::{Path, PathBuf};

use host_abi::{Artifact, Cache, Compute, TaskRequest};
use host_blend::LightGbm;
use host_random::Seed;
use host_tables::{Assignment, Target, write_csv};
use host_vision::{Size, Step};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::artifacts::{self, LIGHTGBM, Subject};
use crate::data::{Pictures, Set};
use crate::engine::Net;
use crate::{Data, Failure, Folder, Predictions, Result, Tools};

pub struct Context<'a>(pub &'a TaskRequest);

impl Context<'_> {
    pub fn compute(&self) -> &Compute {
        &self.0.compute
    }

    /// The task's own branch of the recipe's seed.
    pub fn seed(&self, seed: u64) -> Seed {
        Seed::new(seed).with(&self.0.name)
    }

    /// An input that the plan may have left out.
    pub fn optional(&self, name: &(impl ToString + ?Sized)) -> Option<&Path> {
        self.0.inputs.get(&name.to_string()).map(PathBuf::as_path)
    }

    pub fn input(&self, name: &(impl ToString + ?Sized)) -> Result<&Path> {
        self.optional(name)
            .ok_or_else(|| Failure::task(format!("the plan gives it no {}", name.to_string())))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &(impl ToString + ?Sized)) -> Result<T> {
        Ok(serde_json::from_slice(&fs_err::read(self.input(name)?)?)?)
    }

    pub fn folder(&self, name: &str) -> Result<Folder> {
        let manifest = self.input(name)?;
        Folder::open(&self.0.folders[name], manifest)
    }

    pub fn set(&self, name: &str) -> Result<Set> {
        self.read(&artifacts::set(name))
    }

    /// The fold that holds out each row of a set.
    pub fn folds(&self, set: &str) -> Result<Vec<Option<u32>>> {
        Ok(Assignment::read(self.input(&artifacts::folds(set))?)?.1.held_out_in)
    }

    /// The rows of the subject's set that it covers, in order.
    pub fn rows_of(&self, subject: &Subject, fold: u32, set: &Set) -> Result<Vec<usize>> {
        let held_out = match subject {
            Subject::All(_) => return Ok((0..set.rows()).collect()),
            Subject::HeldOut(_) => true,
            Subject::Training(_) => false,
        };
        let folds = self.folds(&set.name)?;
        Ok((0..set.rows()).filter(|&row| (folds[row] == Some(fold)) == held_out).collect())
    }

    /// What these members' networks of one fold predicted.
    pub fn predictions(
        &self,
        members: &[String],
        fold: u32,
        subject: &Subject,
    ) -> Result<Predictions> {
        let mut all = Predictions::default();
        for member in members {
            let file = self.input(&artifacts::predictions(member, fold, subject))?;
            all.append(Predictions::read(file, member)?);
        }
        Ok(all)
    }

    /// `memory` is the most that the task can spare for images.
    pub fn pictures<D: Data>(
        &self,
        data: &D,
        sets: Vec<Set>,
        prepare: &[Step],
        size: Size,
        memory: u64,
    ) -> Result<Pictures> {
        let cache = Cache { memory: memory.min(self.0.cache.memory), ..self.0.cache.clone() };
        Pictures::open(data, sets, &self.0.folders, prepare, size, &cache)
    }

    /// Gives a network its pretrained backbone, and with `head` the classifier too.
    pub fn start_from(&self, net: &Net, weights: &Path, head: bool) -> Result<()> {
        net.start_from(weights, head).map_err(|why| {
            Failure::input(format!("{} cannot start from its `weights`: {why}", self.0.name))
        })
    }

    pub fn tools(&self, targets: Vec<Target>) -> Result<Tools> {
        let lightgbm = self.optional(LIGHTGBM).map(LightGbm::open).transpose();
        Ok(Tools { targets, lightgbm: lightgbm.map_err(Failure::task)? })
    }

    pub fn output(&self, file: &str) -> PathBuf {
        self.0.output.join(file)
    }

    pub fn write(&self, artifact: &Artifact, value: &impl Serialize) -> Result<()> {
        Ok(fs_err::write(self.output(&artifact.file), serde_json::to_vec(value)?)?)
    }

    pub fn write_csv(
        &self,
        file: &str,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Result<()> {
        write_csv(&self.output(file), header, rows).map_err(Failure::task)
    }
}
