//! Keeps marks of one kind, and merges them ever more coarsely to stay within a limit.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::mark::Mark;

pub struct Tracks<Key, M> {
    tracks: FxHashMap<Key, Vec<M>>,
    len: usize,
    limit: usize,
    /// Marks that lie within the same multiple of this many seconds are merged. It is a power of
    /// two, so that what was merged earlier falls into one of the later, longer stretches.
    grain: Option<f64>,
}

impl<Key: Hash + Eq, M: Mark> Tracks<Key, M> {
    pub fn new(limit: usize) -> Self {
        Self { tracks: FxHashMap::default(), len: 0, limit, grain: None }
    }

    pub fn push(&mut self, key: Key, mark: M) {
        self.tracks.entry(key).or_default().push(mark);
        self.len += 1;
        if self.len > self.limit {
            self.make_room();
        }
    }

    /// The tracks in no order, each in time order, and the grain if any marks were merged.
    pub fn finish(mut self) -> (Vec<(Key, Vec<M>)>, Option<f64>) {
        self.sort();
        if let Some(grain) = self.grain {
            self.merge(grain);
        }
        (self.tracks.into_iter().collect(), self.grain)
    }

    fn sort(&mut self) {
        for track in self.tracks.values_mut() {
            track.sort_by(|a, b| a.start().total_cmp(&b.start()));
        }
    }

    fn make_room(&mut self) {
        self.sort();
        let starts = self.tracks.values().flatten().map(Mark::start);
        let (first, last) =
            starts.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
        let finest = ((last - first) / self.limit as f64).max(1e-12);
        let mut grain = self.grain.unwrap_or(finest.log2().floor().exp2());
        loop {
            let before = self.len;
            self.merge(grain);
            if self.len < before {
                self.grain = Some(grain);
            }
            if self.len <= self.limit / 2 || grain > last - first {
                break;
            }
            grain *= 2.0;
        }
        // Each track keeps a mark of each value, however many that makes.
        self.limit = self.limit.max(self.len * 2);
    }

    fn merge(&mut self, grain: f64) {
        let stretch = |mark: &M| {
            let [first, last] = [mark.start(), mark.reach()].map(|time| (time / grain).floor());
            (first == last).then_some(first)
        };
        let mut run = Vec::new();
        for track in self.tracks.values_mut() {
            let room = Vec::with_capacity(track.len());
            let mut marks = std::mem::replace(track, room).into_iter().peekable();
            while let Some(first) = marks.next() {
                let shared = stretch(&first);
                run.push(first);
                while let Some(mark) = marks.next_if(|m| shared.is_some() && stretch(m) == shared) {
                    run.push(mark);
                }
                if run.len() > 1 {
                    M::merge(&mut run);
                }
                track.append(&mut run);
            }
        }
        self.len = self.tracks.values().map(Vec::len).sum();
    }
}

#[cfg(test)]
mod tests {
    use instr_trace::model::ValueId;

    use super::super::mark::{Level, Merging, Span, State};
    use super::*;

    fn span(start: f64, end: f64, value: u32) -> Span {
        Span::new(start, end, ValueId(value))
    }

    fn kept<M: Mark>(limit: usize, marks: impl Iterator<Item = M>) -> (Vec<M>, Option<f64>) {
        let mut tracks = Tracks::new(limit);
        marks.for_each(|mark| tracks.push((), mark));
        let (mut tracks, grain) = tracks.finish();
        (tracks.remove(0).1, grain)
    }

    #[test]
    fn marks_up_to_the_limit_stay_exact() {
        let (events, grain) = kept(100, (0..100).map(|_| span(1.0, 1.0, 0)));
        assert_eq!((events.len(), grain), (100, None));
    }

    #[test]
    fn merged_states_keep_each_values_time_and_count_and_long_ones_stay() {
        let short = (0..30_000).map(|n| {
            let start = f64::from(n) - 500.0;
            span(start, start + 0.25 * f64::from(n % 3 + 1), n % 3)
        });
        let (states, grain) = kept(200, short.chain([span(30_000.0, 90_000.0, 3)]).map(State));
        assert!(states.len() <= 200 && grain.is_some());
        assert!(states.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
        for value in 0..3 {
            let own = || states.iter().map(|it| &it.0).filter(|it| it.value == ValueId(value));
            let seconds: f64 = own().map(|it| it.end - it.start).sum();
            assert!((seconds - 2500.0 * f64::from(value + 1)).abs() < 1e-6, "{seconds}");
            assert_eq!(own().map(|span| span.count).sum::<u64>(), 10_000);
        }
        let long = &states[states.len() - 1].0;
        assert_eq!((long.start, long.end, long.merging), (30_000.0, 90_000.0, Merging::Exact));
    }

    #[test]
    fn an_aggregate_of_one_value_reaches_as_far_as_its_states() {
        let calls = (0..1024).map(|n| State(span(n.into(), f64::from(n) + 0.125, 0)));
        let (states, grain) = kept(100, calls);
        let grain = grain.unwrap();
        for (pair, number) in states.chunks(2).zip(0..) {
            let [State(first), State(last)] = pair else { panic!("a mark has no partner") };
            let start = f64::from(number) * grain;
            assert_eq!((first.merging, last.merging), (Merging::First, Merging::Later));
            assert_eq!((first.start, last.end), (start, start + grain - 0.875));
            assert_eq!(first.end - first.start + last.end - last.start, grain / 8.0);
        }
    }

    #[test]
    fn a_merged_variable_keeps_its_start_its_extremes_and_its_last_level() {
        let level = |n| match n {
            1234 => 99.0,
            5678 => -99.0,
            1235 => f64::NAN,
            _ => f64::from(n % 7),
        };
        let points = (0..10_000).map(|n| Level { start: n.into(), level: level(n), count: 1 });
        let (points, _) = kept(100, points);
        let levels: Vec<f64> = points.iter().map(|point| point.level).collect();
        assert!(levels.len() <= 100 && levels.contains(&99.0) && levels.contains(&-99.0));
        assert_eq!((points[0].start, levels.last()), (0.0, Some(&level(9999))));
        assert_eq!(points.iter().map(|point| point.count).sum::<u64>(), 10_000);
    }

    #[test]
    fn marks_at_one_instant_are_merged_unless_all_differ() {
        let (alike, _) = kept(10, (0..1000).map(|_| span(5.0, 5.0, 0)));
        assert_eq!(alike.iter().map(|span| span.count).collect::<Vec<_>>(), [1000]);
        let (unlike, grain) = kept(10, (0..1000).map(|value| span(5.0, 5.0, value)));
        assert_eq!((unlike.len(), grain), (1000, None));
    }
}
