//! The part of the model that Perfetto's and Chrome's formats have no place for, as named fields:
//! waits, roles, call sites, keys and lifetimes. Notes have the fields that they have in Paje.

use super::paje::LinkKeys;
use super::paje::model::{self, CALLS_FIELD, SITE_FIELD, SITE_FIELDS, WAIT_FIELD};
use crate::model::{Catalog, ContainerId, Event, IdVec, SiteId, Time};

/// The number by which other fields name the container that is created.
pub const CREATED_FIELD: &str = "INSTR_Created";
/// The number of the container that is destroyed.
pub const DESTROYED_FIELD: &str = "INSTR_Destroyed";
/// The name of the type of the container that is created.
pub const TYPE_FIELD: &str = "INSTR_Type";
/// The seconds at which a container is created or destroyed.
pub const TIME_FIELD: &str = "INSTR_Time";
/// The key of a link.
pub const KEY_FIELD: &str = "INSTR_Key";
/// The seconds at which the receive of a message was posted.
pub const POSTED_FIELD: &str = "INSTR_Posted";

/// Names with their values.
pub type Fields = Vec<(&'static str, String)>;

/// What a format must write for one event, besides the event itself.
#[derive(Default)]
pub struct EventFields {
    /// A record of its own, which goes before the event: a note, a call site or a destruction.
    pub statement: Fields,
    /// They go on the event.
    pub attached: Fields,
}

/// Makes the fields of each event of a trace.
#[derive(Default)]
pub struct ModelFields {
    /// Containers and sites are numbered as they appear, since their ids differ from run to run.
    containers: IdVec<ContainerId, u32>,
    created: u32,
    sites: IdVec<SiteId, Option<SiteId>>,
    written_sites: u32,
    keys: LinkKeys,
}

fn seconds(time: Time) -> String {
    format!("{:.9}", time.seconds())
}

fn named(names: &[&'static str], texts: Vec<String>) -> Fields {
    names.iter().copied().zip(texts).collect()
}

impl ModelFields {
    /// The number of a container that has been created. That of the root is 0.
    pub fn alias(&self, container: ContainerId) -> String {
        self.containers.get(container).unwrap_or(&0).to_string()
    }

    /// It must be shown every event, in order.
    pub fn of(&mut self, time: Time, event: &Event<'_>, catalog: &Catalog) -> EventFields {
        let (mut statement, mut attached) = (Fields::new(), Fields::new());
        match *event {
            Event::Create(container) => {
                let kind = &catalog.types[catalog.containers[container].kind];
                self.created += 1;
                *self.containers.grow_to(container) = self.created;
                attached.push((CREATED_FIELD, self.alias(container)));
                attached.push((TYPE_FIELD, kind.name.clone()));
                attached.push((TIME_FIELD, seconds(time)));
            }
            Event::Destroy(container) => {
                statement =
                    vec![(DESTROYED_FIELD, self.alias(container)), (TIME_FIELD, seconds(time))];
            }
            Event::Pop { site, call, .. } => {
                if catalog.has_caller(site) {
                    let number = *self.sites.grow_to(site).get_or_insert_with(|| {
                        self.written_sites += 1;
                        let number = SiteId(self.written_sites);
                        let texts = model::site_texts(number, &catalog.sites[site]);
                        statement = named(SITE_FIELDS, texts.unwrap_or_default());
                        number
                    });
                    attached.push((SITE_FIELD, number.0.to_string()));
                }
                let calls = call.map(|call| call.calls).filter(|&calls| calls != 1);
                attached.extend(calls.map(|calls| (CALLS_FIELD, calls.to_string())));
                if let Some(wait) = call.and_then(|call| call.dependency) {
                    let (word, cause) = (model::wait_word(wait.kind), self.alias(wait.cause));
                    let (until, since) = (seconds(wait.until), seconds(wait.since));
                    attached.push((WAIT_FIELD, format!("{word}/{cause}/{until}/{since}")));
                }
            }
            Event::LinkStart(arrow, records) | Event::LinkEnd(arrow, records) => {
                let key = records.and_then(|records| records.key);
                let key = key.unwrap_or_else(|| self.keys.of(arrow, catalog));
                attached.push((KEY_FIELD, key.into()));
                let message = arrow.message.filter(|_| matches!(event, Event::LinkStart(..)));
                attached.extend(message.map(|message| (POSTED_FIELD, seconds(message.posted))));
            }
            Event::Note(note) => {
                if let Some((names, texts)) = model::fields_of(note, catalog, |it| self.alias(it)) {
                    statement = named(names, texts);
                }
            }
            _ => {}
        }
        EventFields { statement, attached }
    }
}
