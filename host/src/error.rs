//! Exit codes, and the errors that are the user's to mend.

use host_abi::Failure;

/// How a command ends. The numbers are a contract.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Mismatch = 1,
    BadInput = 2,
    Unproven = 3,
    Failed = 4,
}

impl Exit {
    pub fn of(error: &anyhow::Error) -> Self {
        if error.is::<BadInput>() { Self::BadInput } else { Self::Failed }
    }
}

/// Bad arguments, recipe or data, as opposed to a failure of a task or of the machine.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

/// Makes a [`BadInput`] error of a format string.
macro_rules! bad_input {
    ($($text:tt)*) => { anyhow::Error::new($crate::error::BadInput(format!($($text)*))) };
}
pub(crate) use bad_input;

/// Whether a plugin failed only because its SDK does not have that kind of request yet.
pub fn plugin_is_too_old(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Failure::is_of_an_unknown_request)
}
