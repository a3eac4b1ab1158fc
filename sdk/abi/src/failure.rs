//! Why a request could not be served.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// A plugin's error. The host adds the recipe's line and picks the exit code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// What is at fault.
    pub fault: Fault,
    /// What went wrong, and the remedy.
    pub message: String,
}

/// What a [`Failure`] blames.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The recipe's value at this path of keys and indices.
    Recipe(Vec<String>),
    /// The user's files or arguments.
    Input,
    /// The task or the machine.
    Task,
    /// Nothing: the task was told to stop, and can go on from where it did.
    Stopped,
}

impl Failure {
    /// A bad value in the recipe, at a dotted path such as `members.0.batch`.
    pub fn recipe(path: &str, message: impl Display) -> Self {
        let keys = path.split_terminator('.').map(str::to_owned).collect();
        Self::new(Fault::Recipe(keys), message)
    }

    /// Something wrong with the user's files or arguments.
    pub fn input(message: impl Display) -> Self {
        Self::new(Fault::Input, message)
    }

    /// A failure of the task or the machine.
    pub fn task(message: impl Display) -> Self {
        Self::new(Fault::Task, message)
    }

    /// A failure that blames `fault`.
    pub fn new(fault: Fault, message: impl Display) -> Self {
        let message = message.to_string();
        Self { fault, message }
    }

    /// Whether the plugin is older than the kind of [`Request`](crate::Request) that it was sent.
    /// A released plugin says so only in the words of its JSON reader, which lists the kinds it has.
    pub fn is_of_an_unknown_request(&self) -> bool {
        self.fault == Fault::Task
            && self.message.starts_with("unknown variant")
            && self.message.contains("`stretches`")
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::task(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::task(error)
    }
}

impl From<host_tables::Error> for Failure {
    fn from(error: host_tables::Error) -> Self {
        Self::input(error)
    }
}
