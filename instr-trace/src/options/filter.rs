//! Chooses call sites by module or state name.

use super::values::FromText;

/// Rules such as `mylib=off,mylib::io=on,solve=off`.
///
/// A rule for the state's name wins, then the one with the longest path that leads to the call
/// site, then a bare `on` or `off`. Among equals, the last wins.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    rules: Vec<(String, bool)>,
}

impl Filter {
    /// Whether it has no rule, and so shows everything.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether a state of this name is shown, or `None` if no rule names it.
    pub fn shows_name(&self, name: &str) -> Option<bool> {
        self.rules.iter().rfind(|(target, _)| target == name).map(|&(_, shown)| shown)
    }

    /// Whether the function or type at this path is shown.
    pub fn shows_path(&self, path: &str) -> bool {
        let leads_to_path = |target: &str| {
            let rest = path.strip_prefix(target);
            target.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
        };
        let rules = self.rules.iter().filter(|(target, _)| leads_to_path(target));
        rules.max_by_key(|(target, _)| target.len()).is_none_or(|&(_, shown)| shown)
    }
}

impl FromText for Filter {
    const VALUES: &str =
        "rules such as `module=off`, `state=on` or a bare `off`, separated by commas";

    fn parse(text: &str) -> Option<Self> {
        let rule = |rule: &str| {
            let (target, verdict) = rule.rsplit_once('=').unwrap_or(("", rule));
            Some((target.trim().to_owned(), <bool as FromText>::parse(verdict.trim())?))
        };
        let rules = text.split(',').map(str::trim).filter(|rule| !rule.is_empty());
        Some(Self { rules: rules.map(rule).collect::<Option<_>>()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_whole_path_decides() {
        let filter = Filter::from_text("lib::io=on, lib=off").unwrap();
        assert!(!filter.shows_path("lib::parse"));
        assert!(filter.shows_path("lib::io::read"));
        assert!(!filter.shows_path("lib::iota"));
        assert!(filter.shows_path("library::parse"));
    }

    #[test]
    fn a_bare_verdict_is_the_default() {
        let filter = Filter::from_text("off,solve=on").unwrap();
        assert!(!filter.shows_path("app::load"));
        assert_eq!((filter.shows_name("solve"), filter.shows_name("load")), (Some(true), None));
    }
}
