//! `host blend`

mod columns;
mod held_out;
mod labels;
mod lineup;
mod options;
mod predictions;
mod report;
mod roll;
mod split;
mod submission;

use anyhow::Result;
use host_blend::LightGbm;

use self::held_out::HeldOut;
use self::labels::Labels;
pub use self::options::Options;
use self::predictions::Reader;
use self::report::Report;
use self::submission::Submission;
use crate::error::bad_input;
use crate::setup::lightgbm;
use crate::terminal::Answer;

pub fn blend(options: &Options) -> Result<Answer> {
    let method = options.method()?;
    options.check_test_files()?;
    options.warn_of_repeats();
    let (held_out, submission) = read(options).map_err(|error| bad_input!("{error}"))?;
    let submission = submission.zip(options.out.as_deref());
    submission.iter().try_for_each(|(submission, out)| submission.check_destination(out))?;
    let singles = report::single_files(options, &held_out)?;

    let open = || anyhow::Ok(LightGbm::open(&lightgbm::find_or_fetch()?)?);
    let library = method.needs_lightgbm().then(open).transpose()?;
    let library = library.as_ref();
    let folds = held_out.folds.as_deref().unwrap_or_default();
    let (fits, decision) = method.cross_fit(&held_out.opinions, folds, &held_out.truth, library)?;
    let report = Report::new(options, &method, &held_out, singles, &fits, &decision)?;

    if let Some((submission, out)) = submission {
        let decision = method.apply(&fits, &submission.opinions, library)?;
        submission.write(out, &decision)?;
    }
    Ok(report.answer())
}

/// Reads every file before any fitting, so that a mistake shows at once.
fn read(options: &Options) -> host_tables::Result<(HeldOut, Option<Submission>)> {
    let labels = Labels::read(options)?;
    let mut reader = Reader::new(&labels, &options.probability_columns);
    let held_out = HeldOut::read(&options.files, &mut reader, &labels)?;
    let submission = Submission::read(options, &mut reader, &labels)?;
    reader.finish().map(|()| (held_out, submission))
}
