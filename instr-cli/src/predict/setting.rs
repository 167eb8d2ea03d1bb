//! An option that is passed on to SimGrid.

use std::fmt;
use std::str::FromStr;

/// What `instr predict` sets itself, and the argument that decides it.
const TAKEN: [(&str, &str); 8] = [
    ("smpi/np", "the trace gives the number of ranks"),
    ("smpi/replay", "name the trace as an argument"),
    ("smpi/hostfile", "use --hostfile"),
    ("smpi/display-timing", "the time is always shown"),
    ("smpi/trace-call-location", "a replay has no source code"),
    ("tracing", "use --output"),
    ("tracing/filename", "use --output"),
    ("tracing/smpi/format", "use --output"),
];

/// `name:value`, as one word for both the shell and SimGrid.
#[derive(Clone, Debug)]
pub struct Setting(String);

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, _)) = text.split_once(':').filter(|(name, _)| !name.is_empty()) else {
            return Err("expected NAME:VALUE, such as smpi/bcast:mpich".into());
        };
        if text.contains(|letter: char| letter == ',' || letter.is_whitespace()) {
            return Err("SimGrid takes no blank or comma in it; give each option a --cfg".into());
        }
        match TAKEN.iter().find(|(taken, _)| *taken == name) {
            Some((_, instead)) => Err(format!("`{name}` can't be set here: {instead}")),
            None => Ok(Self(text.into())),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
