//! What calls usually took in the measured run.
//!
//! A call shows either how long its message was under way, if it waited, or what the call itself
//! costs, if it didn't. A replay in which it does the other takes that time from calls like it.

use rustc_hash::FxHashMap;
use sketches_ddsketch::{Config, DDSketch};

use super::{ClassId, Link};

/// From this size on, a message is taken to wait for its receive unless the run shows otherwise.
pub const USUAL_EAGER_LIMIT: u64 = 64 << 10;
/// No MPI has a smaller message wait for its receive.
pub const LEAST_BLOCKING_BYTES: u64 = 1 << 10;
/// A woken thread that takes longer to run has waited for a core.
const LONGEST_WAKE_UP: f64 = 100e-6;
/// How many times of a class are looked at, before only some are.
const DENSE_SAMPLES: u64 = 1024;

/// What moves the data of a class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Carrier {
    /// The links of one value.
    Link(u32),
    /// The collectives of one state, with their number of rounds if messages are all that they do.
    Collective(u32, Option<u8>),
}

struct Samples {
    sketch: DDSketch,
    offered: u64,
}

impl Default for Samples {
    fn default() -> Self {
        Self { sketch: DDSketch::new(Config::new(0.005, 4096, 1e-12)), offered: 0 }
    }
}

impl Samples {
    #[inline]
    fn add(&mut self, seconds: f64) {
        self.offered += 1;
        // A prime stride doesn't keep step with a program's loops.
        if self.offered < DENSE_SAMPLES || self.offered.is_multiple_of(13) {
            self.sketch.add(seconds);
        }
    }

    fn quantile(&self, share: f64) -> Option<f64> {
        let found = self.sketch.quantile(share).ok()??;
        Some(found.clamp(self.sketch.min()?, self.sketch.max()?))
    }
}

struct Class {
    carrier: Carrier,
    bytes: u64,
    flights: Samples,
    costs: Samples,
    has_waited_for_post: bool,
    has_passed_post: bool,
}

/// Collects the times while a trace is read.
#[derive(Default)]
pub struct CallSamples {
    ids: FxHashMap<(Carrier, u32), ClassId>,
    classes: Vec<Class>,
    wake_ups: Samples,
}

impl CallSamples {
    /// Sizes within a factor of two share a class.
    #[inline]
    pub fn class(&mut self, carrier: Carrier, bytes: u64) -> ClassId {
        *self.ids.entry((carrier, bytes.leading_zeros())).or_insert_with(|| {
            let (flights, costs, has_waited_for_post, has_passed_post) = Default::default();
            let class =
                Class { carrier, bytes, flights, costs, has_waited_for_post, has_passed_post };
            self.classes.push(class);
            ClassId(self.classes.len() as u32)
        })
    }

    fn of(&mut self, class: ClassId) -> &mut Class {
        &mut self.classes[class.0 as usize - 1]
    }

    /// Notes the time from the start of a send to the end of a receive that was waiting for it.
    pub fn add_flight(&mut self, class: ClassId, seconds: f64) {
        self.of(class).flights.add(seconds);
    }

    /// Notes the time of a call that had nothing to wait for.
    pub fn add_cost(&mut self, class: ClassId, seconds: f64) {
        self.of(class).costs.add(seconds);
    }

    /// Notes whether a send that began before its receive was posted waited for that.
    pub fn add_early_send(&mut self, class: ClassId, has_waited: bool) {
        self.of(class).has_waited_for_post |= has_waited;
        self.of(class).has_passed_post |= !has_waited;
    }

    pub fn add_wake_up(&mut self, seconds: f64) {
        self.wake_ups.add(seconds);
    }

    pub fn finish(self) -> CallTimes {
        let none = ClassTimes { flight: Some(0.0), cost: Some(0.0), ..ClassTimes::default() };
        let classes = self.classes.iter().map(|class| {
            let (is_bulk, flight) = (class.bytes >= USUAL_EAGER_LIMIT, class.flights.quantile(0.5));
            let is_collective = matches!(class.carrier, Carrier::Collective(..));
            let low = [&class.flights, &class.costs].map(|samples| samples.quantile(0.1));
            ClassTimes {
                flight,
                cost: class.costs.quantile(0.5).or((!is_bulk && !is_collective).then_some(0.0)),
                fastest: low.into_iter().flatten().reduce(f64::min),
                blocks: !class.has_passed_post && (class.has_waited_for_post || is_bulk),
            }
        });
        CallTimes {
            classes: [none].into_iter().chain(classes).collect(),
            wake_up: self.wake_ups.quantile(0.5).unwrap_or(0.0).min(LONGEST_WAKE_UP),
            link: self.link(),
        }
    }

    /// The measured network, from messages if any was waited for, or else from all calls.
    fn link(&self) -> Link {
        let of_messages = |class: &Class| match class.carrier {
            Carrier::Link(_) => Some((class.bytes, class.flights.quantile(0.5)?)),
            Carrier::Collective(..) => None,
        };
        let of_any = |class: &Class| {
            let seconds = class.flights.quantile(0.5).or(class.costs.quantile(0.5))?;
            let rounds =
                if let Carrier::Collective(_, rounds) = class.carrier { rounds? } else { 1 };
            Some((class.bytes, seconds / f64::from(rounds.max(1))))
        };
        let mut times: Vec<_> = self.classes.iter().filter_map(of_messages).collect();
        if times.is_empty() {
            times = self.classes.iter().filter_map(of_any).collect();
        }
        Link::of_times(times)
    }
}

/// The medians of one class. `None` is a time that no call has shown.
#[derive(Clone, Copy, Default)]
pub struct ClassTimes {
    pub flight: Option<f64>,
    pub cost: Option<f64>,
    /// What the quickest tenth of its calls took.
    pub fastest: Option<f64>,
    /// Whether a send waits for its receive to be posted.
    pub blocks: bool,
}

pub struct CallTimes {
    classes: Vec<ClassTimes>,
    /// The time from a wake-up until the thread runs, if it has a core.
    pub wake_up: f64,
    /// The measured network.
    pub link: Link,
}

impl CallTimes {
    #[inline]
    pub fn of(&self, class: ClassId) -> ClassTimes {
        self.classes[class.0 as usize]
    }
}
