//! The fields in which instr's own files carry waits, roles and omissions.

use std::borrow::Cow;

use instr_trace::formats::paje::model::{self, CALLS_FIELD, ParsedNote, SITE_FIELD, WAIT_FIELD};
use instr_trace::model::ContainerId;

use super::fields::Fields;
use super::lines::Token;
use super::records::Records;
use crate::input::text::Quoted;
use crate::input::tracks::Ending;
use crate::input::{RepairKind, decode};

impl<'a> Fields<'a> {
    fn model_field(&self, name: &str) -> Option<Cow<'a, str>> {
        let (_, place) = self.layout.model_places.iter().find(|(known, _)| known == name)?;
        Some(decode(self.at(*place)?.bytes()))
    }
}

impl Records<'_, '_> {
    fn container_with_alias(&self, alias: &str) -> Option<ContainerId> {
        Token::with_all(alias.as_bytes(), |tokens| self.known.containers.get((), *tokens.first()?))
    }

    /// How many calls the state that a pop ends stands for, what it waited for, and its place.
    #[inline(never)]
    pub fn call_of(&mut self, pop: &Fields<'_>) -> Ending {
        let calls = pop.model_field(CALLS_FIELD).and_then(|text| text.parse().ok());
        let dependency = pop.model_field(WAIT_FIELD).and_then(|text| {
            let dependency = model::parse_wait(&text, |alias| self.container_with_alias(alias));
            if dependency.is_none() {
                let quoted = Quoted(&*text);
                let detail = format_args!("{quoted} is not a wait; it is left out");
                self.tracks.log.add(RepairKind::Undefined, detail);
            }
            dependency
        });
        let site = pop
            .model_field(SITE_FIELD)
            .and_then(|text| self.tracks.site_numbered(text.parse().ok()?));
        Ending { calls: calls.filter(|&calls| calls > 0).unwrap_or(1), dependency, site }
    }

    /// Takes a note. One of a later release is skipped.
    pub fn note(&mut self, fields: &Fields<'_>) {
        match model::parse_note(|name| fields.model_field(name), |it| self.container_with_alias(it))
        {
            Some(ParsedNote::Role { state_type, state, role }) => {
                self.tracks.state_role(state_type, state, role)
            }
            Some(ParsedNote::Site(number, site)) => _ = self.tracks.define_site(number, site),
            Some(ParsedNote::Other(note)) => self.tracks.note(note),
            None => {}
        }
    }
}
