//! `host report`

use anyhow::Result;
use serde_json::json;

use crate::audit::{self, Auditor, Verdict};
use crate::registry::{Registry, Run};
use crate::report::{self, Subject};
use crate::root::Root;
use crate::terminal::{Answer, size};
use crate::{destination, files};

pub fn report(root: &Root, options: &report::Options) -> Result<Answer> {
    let (registry, out) = (Registry::read_and_warn(root)?, &options.out);
    let mut runs: Vec<&Run> = Vec::new();
    for name in &options.runs {
        let run = registry.find_trained(name)?;
        runs.extend(runs.iter().all(|other| other.id != run.id).then_some(run));
    }
    let path = destination::check(out, "--out", "report", report::is_one)?;

    let audit = audit::Options::up_to(options.level, options.evidence.clone());
    let checks = audit::check_registry(&registry, &[]);
    let mut auditor = Auditor::new(root, &registry, &audit, &runs)?;
    let gather = |run| Subject::gather(run, root, &mut auditor, &checks, options);
    let subjects = runs.iter().copied().enumerate().map(gather).collect::<Result<Vec<_>>>()?;
    let page = report::page(&subjects);
    files::write_whole(&path, page.as_bytes())?;

    for subject in &subjects {
        let run = subject.run.id.short();
        if subject.verdict() == Verdict::Mismatch {
            tracing::warn!("{run} fails its audit, and the page says so");
        }
        subject.notes().iter().for_each(|note| tracing::info!("{run}: {note}"));
    }
    if subjects.iter().any(|it| it.pictures_shown() > 0 && !it.run.entry.generated) {
        tracing::info!(
            "the page holds images of the data; if its terms forbid sharing them, add --no-pictures"
        );
    }
    let about = |it: &Subject<'_>| json!({ "run": it.run.id, "audit": it.verdict(), "pictures": it.pictures_shown(), "notes": it.notes() });
    let runs: Vec<_> = subjects.iter().map(about).collect();
    Ok(Answer::new(
        format!("{} holds the report, in {}\n", out.display(), size(page.len() as u64)),
        json!({ "out": out, "bytes": page.len(), "runs": runs }),
    ))
}
