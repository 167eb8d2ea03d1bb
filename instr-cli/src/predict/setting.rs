//! The options that are passed on to SimGrid.

use std::str::FromStr;

use instr_trace::model::BLOCKING_BYTES;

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

impl Setting {
    fn name_and_value(&self) -> (&str, &str) {
        self.0.split_once(':').unwrap_or_default()
    }

    /// The words that have its effect. The SMPI model of SimGrid 3.32 ignores the network's factors,
    /// and has its own under other names.
    pub(super) fn spellings(&self) -> impl Iterator<Item = String> {
        let (name, value) = self.name_and_value();
        let twin = match name {
            "network/latency-factor" => Some("smpi/lat-factor"),
            "network/bandwidth-factor" => Some("smpi/bw-factor"),
            _ => None,
        };
        let twin = twin.filter(|_| value.parse::<f64>().is_ok());
        twin.map(|twin| format!("{twin}:0:{value}")).into_iter().chain([self.0.clone()])
    }
}

/// The names of the options that the user has set.
pub struct Chosen(Vec<String>);

impl Chosen {
    /// `platform` is the text of a platform file, which may set options too.
    pub fn new(settings: &[Setting], platform: &str) -> Self {
        let in_platform = platform.split(['"', '\'']).filter(|text| text.starts_with("smpi/"));
        let names = settings.iter().map(|setting| setting.name_and_value().0).chain(in_platform);
        Self(names.map(String::from).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|chosen| chosen == name)
    }

    /// What real MPIs do and SimGrid by default doesn't, unless the user has decided it.
    pub fn defaults(&self) -> impl Iterator<Item = String> {
        let defaults = [
            // A small message travels before its receive is posted.
            ("smpi/async-small-thresh", BLOCKING_BYTES.to_string(), "smpi/send-is-detached-thresh"),
            ("smpi/alltoall", "basic_linear".into(), "smpi/coll-selector"),
        ];
        let open =
            defaults.into_iter().filter(|(name, _, other)| !self.has(name) && !self.has(other));
        open.map(|(name, value, _)| format!("{name}:{value}"))
    }
}
