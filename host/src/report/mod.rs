//! `host report`: one self-contained HTML page about some runs. See `docs/reports.md`.
//!
//! A [`Subject`] gathers what is known of a run, and each of the `sections` shows one side of it.
//! Every text goes through maud or plotters, which escape it, and the page has no script.

mod chart;
mod mistakes;
mod options;
mod parts;
mod sections;
mod studio;
mod subject;

use std::io::Read;
use std::path::Path;

use maud::{DOCTYPE, PreEscaped, html};

pub use self::options::Options;
pub use self::subject::Subject;

/// What the page can show, or the words that say why it cannot.
type Shown<T> = Result<T, String>;

const GENERATOR: &str = "host report";
/// Even a text that slipped through unescaped could run nothing and fetch nothing.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'";

pub fn page(subjects: &[Subject<'_>]) -> String {
    let sections = sections::all(subjects);
    let version = env!("CARGO_PKG_VERSION");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content={ (GENERATOR) " " (version) };
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (sections::title(subjects)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                (sections::header(subjects))
                nav {
                    @for section in &sections { a href={ "#" (section.id) } { (section.id) } }
                }
                main {
                    @for section in &sections {
                        section id=(section.id) {
                            h2 { (section.title) }
                            p.about { (section.about) }
                            (section.body)
                        }
                    }
                }
                footer { "Made by host " (version) " from the hashed records of its runs." }
            }
        }
    };
    page.into_string()
}

/// Whether a file starts as a page of ours does.
pub fn is_one(file: &Path) -> bool {
    let mut start = Vec::new();
    fs_err::File::open(file).and_then(|it| it.take(256).read_to_end(&mut start)).is_ok()
        && String::from_utf8_lossy(&start).contains(GENERATOR)
}
