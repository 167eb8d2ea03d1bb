//! Turns the communicators, local ranks and sizes that a call names into those of its step.

use std::io;

use super::arguments::Arguments;
use crate::model::{Catalog, Peer};
use crate::report::{Findings, ProblemKind};
use crate::resolve::groups::Groups;
use crate::resolve::step::{Mark, Step, StepKind, Steps};

/// What names are looked up in, and where the steps and the mistakes go.
pub(super) struct PeerResolver<'a> {
    pub catalog: &'a Catalog,
    pub groups: &'a Groups,
    pub steps: &'a mut Steps,
    pub findings: &'a mut Findings,
}

impl PeerResolver<'_> {
    /// Finds the step's rank and communicator. Returns whether they make sense.
    #[inline]
    pub fn place(&mut self, step: &mut Step, arguments: &Arguments) -> bool {
        let container = &self.catalog.containers[step.container];
        let Some(rank) = container.rank else {
            self.findings.add(ProblemKind::PeerOutOfRange, step.site, || {
                format!(
                    "`{}` is no rank: `Tracer::rank` didn't make it, or its number is 2^24 or more",
                    container.name
                )
            });
            return false;
        };
        let found = self.groups.find(arguments.communicator);
        let Some((communicator, _)) = found.filter(|(_, group)| group.local_rank(rank).is_some())
        else {
            let size = self.groups.world_size;
            self.findings.add(ProblemKind::PeerOutOfRange, step.site, || match found {
                Some(_) => format!("rank {rank} is no member of the communicator that it calls on"),
                None => format!(
                    "the members of rank {rank}'s communicator aren't distinct ranks below {size}"
                ),
            });
            return false;
        };
        (step.rank, step.communicator) = (rank, communicator);
        true
    }

    /// Gives the step its kind, peer and tag, or makes it void if it has no peer.
    #[inline]
    pub fn address(
        &mut self,
        step: &mut Step,
        kind: StepKind,
        peer: Option<Peer>,
        tag: Option<i64>,
    ) {
        step.kind = kind;
        step.tag = tag.unwrap_or_default();
        let allows_wildcards = kind == StepKind::Receive || step.is(Mark::Identified);
        step.mark(Mark::AnyTag, tag.is_none() && allows_wildcards);
        step.mark(Mark::AnySource, peer == Some(Peer::Any) && allows_wildcards);
        let local = match peer {
            Some(Peer::Rank(local)) => local,
            _ if step.is(Mark::AnySource) => return,
            _ if kind == StepKind::Collective => -1,
            _ => return step.kind = StepKind::Void,
        };
        match self.groups.world_rank(step.communicator, local) {
            Some(peer) => step.peer = peer,
            None => {
                step.kind = StepKind::Void;
                let size = self.groups.get(step.communicator).map_or(0, |group| group.len());
                self.findings.add(ProblemKind::PeerOutOfRange, step.site, || {
                    format!(
                        "rank {} names rank {local}, in a communicator of size {size}",
                        step.rank
                    )
                });
            }
        }
    }

    pub fn keep_sizes(&mut self, step: &mut Step, mut sizes: Vec<u64>) -> io::Result<()> {
        let members = self.groups.get(step.communicator).map_or(0, |group| group.len());
        if sizes.len() != members {
            self.findings.add(ProblemKind::InvalidValue, step.site, || {
                format!(
                    "`bytes_to` has {} sizes, for a communicator of size {members}",
                    sizes.len()
                )
            });
            sizes.resize(members, 0);
        }
        step.bytes = Some(sizes.iter().fold(0, |sum, size| size.saturating_add(sum)));
        step.detail = self.steps.push_list(&sizes)?;
        Ok(())
    }
}
