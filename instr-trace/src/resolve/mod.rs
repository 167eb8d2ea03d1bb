//! Pairs the ends of links and messages, and fills in what a call learned later or from its peers.
//!
//! Every link end and operation becomes a [`Step`](step::Step) in a table that can spill to disk.
//! `post` makes the steps and follows their requests, and `pair` connects them. While the trace is
//! written, [`Resolved`] looks each record's step up again, and `replay` turns it into moves.

// The passes, in their order.
mod survey;

mod post;

mod pair;

mod causes;
mod lookup;

mod replay;

// What they share.
mod groups;
mod known;
mod open_calls;
mod step;

use std::io;

pub(crate) use causes::{Bond, Causes};
pub(crate) use lookup::Resolved;
pub(crate) use survey::{Survey, Use};

use crate::journal::{Manifest, Timeline};
use crate::report::Findings;
use groups::Groups;
use known::Known;
use step::Steps;

/// `replay` says whether a format wants the ranks' moves.
pub(crate) fn resolve(
    timeline: &Timeline<'_>,
    survey: &Survey,
    manifest: &Manifest,
    replay: bool,
    findings: &mut Findings,
) -> io::Result<Resolved> {
    let catalog = &manifest.catalog;
    let groups = Groups::new(catalog);
    let mut steps = Steps::new(timeline.spill_location(), catalog);
    if survey.has_steps {
        let unsettled = post::post(timeline, survey, catalog, &groups, &mut steps, findings)?;
        pair::pair(&mut steps, &unsettled, catalog, &groups, findings)?;
    }
    Ok(Resolved::new(Known::new(steps, groups), manifest, survey, replay))
}
