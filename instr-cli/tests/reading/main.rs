//! Reading, checking and converting traces, with `pj_dump` and ViTE as the judges.

mod dialects;
mod formats;
mod identities;
mod journals;
mod manners;
mod promises;
mod random;
mod refusals;
mod repairs;
mod samples;
mod selection;
mod support;
