//! All that is known of one run. Any part may be absent, and then comes with the reason.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use host_abi::{Report, Scored};
use host_tables::{HeldOut, Target};

use super::mistakes::{self, Mistake};
use super::studio::{self, Pictures};
use super::{Options, Shown};
use crate::audit::{Auditor, Check, Level, Remark, Verdict};
use crate::recipe::{Credit, Recipe};
use crate::record::Record;
use crate::registry::Run;
use crate::root::Root;

pub struct Subject<'a> {
    pub run: &'a Run,
    pub(super) root: &'a Root,
    /// Its place on the page, which gives it its colour.
    pub(super) place: usize,
    /// Those of the run's folders that are at hand.
    pub(super) folders: BTreeMap<String, PathBuf>,
    pub(super) record: Shown<Record>,
    pub(super) recipe: Shown<Recipe>,
    pub(super) report: Shown<Report>,
    /// The predictions behind the run's own score.
    pub(super) held_out: Shown<HeldOut>,
    pub(super) mistakes: Shown<Vec<Mistake>>,
    pub(super) pictures: Pictures,
    pub(super) level: Level,
    pub(super) checks: Vec<Check>,
    pub(super) findings: Vec<Remark>,
}

impl<'a> Subject<'a> {
    /// `checks` are those of the whole registry.
    pub fn gather(
        (place, run): (usize, &'a Run),
        root: &'a Root,
        auditor: &mut Auditor<'_>,
        checks: &[Check],
        options: &Options,
    ) -> Result<Self> {
        let (entry, store) = (&run.entry, &root.store);
        let (own_checks, findings) = auditor.check(run)?;
        let record: Shown<Record> = store.get_json(entry.outputs).map_err(|_| lacking("record"));
        let recipe = Recipe::recorded(entry, store);
        let report = (record.as_ref().map_err(String::clone))
            .and_then(|record| record.report(store).map_err(|_| lacking("scores")));
        let mut subject = Self {
            run,
            root,
            place,
            folders: auditor.folders(entry),
            record,
            recipe: recipe.map_err(|_| lacking("recipe")),
            report,
            held_out: Err(String::new()),
            mistakes: Err(String::new()),
            pictures: Pictures::default(),
            level: options.level,
            checks: [checks, &own_checks].concat(),
            findings,
        };
        subject.held_out = subject.scores().and_then(|(own, _)| subject.table(own));
        subject.mistakes = mistakes::most_confident(&subject);
        subject.pictures = studio::draw(&subject, options);
        Ok(subject)
    }

    /// The worst of the audit's verdicts.
    pub fn verdict(&self) -> Verdict {
        self.checks.iter().map(|check| check.verdict).max().unwrap_or(Verdict::Unchecked)
    }

    /// Why some parts of the page are missing, each reason once.
    pub fn notes(&self) -> Vec<String> {
        let absent = [self.record.as_ref().err(), self.recipe.as_ref().err()];
        let mut notes: Vec<_> = absent.into_iter().flatten().chain(self.pictures.notes()).collect();
        notes.sort();
        notes.dedup();
        notes.into_iter().cloned().collect()
    }

    /// How many of the data's images the page holds.
    pub fn pictures_shown(&self) -> usize {
        self.pictures.count()
    }

    pub(super) fn credit(&self) -> Credit {
        self.recipe.as_ref().map(|recipe| recipe.credit.clone()).unwrap_or_default()
    }

    pub(super) fn metric(&self) -> String {
        self.run.entry.metric.as_deref().unwrap_or("score").replace('_', " ")
    }

    pub(super) fn targets(&self) -> &[Target] {
        self.report.as_ref().map_or(&[], |report| &report.labels.targets)
    }

    pub(super) fn class_name(&self, target: &Target, class: u32) -> String {
        let names = self.recipe.as_ref().ok().and_then(|it| it.credit.classes.get(&target.name));
        let written = || self.report.as_ref().ok().map(|it| it.class_names.written(target, class));
        let name = names.and_then(|names| names.get(class as usize)).cloned().or_else(written);
        name.unwrap_or_else(|| class.to_string())
    }

    /// The run's own score, and those that it is compared with.
    pub(super) fn scores(&self) -> Shown<(&Scored, &[Scored])> {
        let scores = self.report.as_ref()?.scores.split_last();
        scores.ok_or_else(|| "Every row is trained on, so none is held out to judge by.".to_owned())
    }

    pub(super) fn table(&self, scored: &Scored) -> Shown<HeldOut> {
        let (record, report) = (self.record.as_ref()?, self.report.as_ref()?);
        let file = record.verified(&record.table(&scored.file), &self.root.store).ok();
        let table = file.and_then(|file| HeldOut::read(&file, &report.labels).ok());
        table.ok_or_else(|| lacking("held-out predictions"))
    }

    /// A message without this machine's folders, since the page is for others.
    pub(super) fn public(&self, message: &str) -> String {
        let mut places: Vec<_> =
            self.folders.iter().map(|(name, path)| (path.clone(), name.to_uppercase())).collect();
        places.push((self.root.folder.clone(), "ROOT".to_owned()));
        places.extend(crate::setup::cache().map(|cache| (cache, "CACHE".to_owned())));
        places.retain(|(path, _)| path.parent().is_some());
        places.sort_by_key(|(path, _)| std::cmp::Reverse(path.as_os_str().len()));
        let hide = |text: String, (path, name): &(PathBuf, String)| {
            text.replace(&*path.to_string_lossy(), name)
        };
        places.iter().fold(message.to_owned(), hide)
    }
}

pub(super) fn lacking(what: &str) -> String {
    format!("The store has no whole copy of this run's {what}. Importing its bundle brings one.")
}
