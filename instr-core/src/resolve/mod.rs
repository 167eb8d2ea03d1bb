//! Pairs the ends of links and messages, and fills in what a call learned later or from its peers.
//!
//! Every link end and operation becomes a [`Step`](step::Step) in a table that can spill to disk.
//! `post` makes the steps, while `pending` follows their requests; `wildcards`, `pair` and
//! `collectives` then connect them. While the trace is written, [`Resolved`] looks each record's
//! step up again, and `moves` and `rehearsal` turn it into a part of the replay.

mod address;
mod arguments;
mod causes;
mod collectives;
mod custom;
mod groups;
mod lookup;
mod moves;
mod open_calls;
mod pair;
mod pending;
mod post;
mod posted;
mod probes;
mod rehearsal;
mod requests;
mod rivals;
mod step;
mod survey;
mod table;
mod wildcards;

use std::io;

pub(crate) use causes::{Bond, Causes};
pub(crate) use lookup::Resolved;
pub(crate) use survey::{Survey, Use};

use crate::journal::{Manifest, Timeline};
use crate::report::Findings;
use groups::Groups;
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
    let mut steps = Steps::new(timeline.scratch()?, timeline.scratch()?);
    if survey.has_steps {
        let unsettled = post::post(timeline, catalog, &groups, &mut steps, findings)?;
        wildcards::settle(&mut steps, &unsettled, findings)?;
        pair::pair(&mut steps, catalog, &groups, findings)?;
    }
    Ok(Resolved::new(steps, groups, manifest, survey, replay))
}
