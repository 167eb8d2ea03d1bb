//! Lists of containers that fit on a line, however many there are.

use crate::units::Count;

/// The most runs of names that are spelled out.
const MAX_RUNS: usize = 4;

/// Names that differ only in a last number, which rises in equal steps.
struct Run<'a> {
    stem: &'a str,
    /// The first and the last number.
    numbers: Option<[u64; 2]>,
    count: u64,
}

impl Run<'_> {
    fn takes(&self, stem: &str, number: Option<u64>) -> bool {
        let (Some([first, last]), Some(number)) = (self.numbers, number) else { return false };
        let is_in_step = |step: u64| self.count == 1 || step == (last - first) / (self.count - 1);
        stem == self.stem
            && number.checked_sub(last).is_some_and(|step| step > 0 && is_in_step(step))
    }

    fn spell(&self) -> String {
        let (Self { stem, count, .. }, Some([first, last])) = (self, self.numbers) else {
            return self.stem.into();
        };
        match (count, (last - first) / (count - 1).max(1)) {
            (1, _) => format!("{stem}{first}"),
            (2, _) => format!("{stem}{first}, {stem}{last}"),
            (_, 1) => format!("{stem}{first}..{last}"),
            (_, step) => format!("{stem}{first},{}..{last}", first + step),
        }
    }
}

/// As in `rank-0..62`, or `rank-0,2..62` for every second one.
pub fn list_briefly<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut runs: Vec<Run<'_>> = Vec::new();
    for name in names {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let number = name[stem.len()..]
            .parse::<u64>()
            .ok()
            .filter(|it| it.to_string() == name[stem.len()..]);
        match runs.last_mut().filter(|run| run.takes(stem, number)) {
            Some(run) => {
                (run.numbers, run.count) =
                    (run.numbers.zip(number).map(|(it, last)| [it[0], last]), run.count + 1)
            }
            None => runs.push(Run {
                stem: number.map_or(name, |_| stem),
                numbers: number.map(|it| [it; 2]),
                count: 1,
            }),
        }
    }
    let spelled = Vec::from_iter(runs.iter().take(MAX_RUNS).map(Run::spell)).join(", ");
    match runs.iter().skip(MAX_RUNS).map(|run| run.count).sum() {
        0 => spelled,
        others => format!("{spelled} and {}", Count(others, "other")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks(numbers: impl IntoIterator<Item = u32>) -> String {
        let names = Vec::from_iter(numbers.into_iter().map(|number| format!("rank-{number}")));
        list_briefly(names.iter().map(String::as_str))
    }

    #[test]
    fn a_thousand_ranks_take_a_few_words() {
        assert_eq!(ranks((0..1000).filter(|&rank| rank != 17)), "rank-0..16, rank-18..999");
        assert_eq!(ranks((1..1000).step_by(2)), "rank-1,3..999");
        assert_eq!(ranks([3, 9]), "rank-3, rank-9");
        assert_eq!(
            list_briefly(["main", "w07", "w08", "a", "b", "c"]),
            "main, w07, w08, a and 2 others"
        );
    }
}
