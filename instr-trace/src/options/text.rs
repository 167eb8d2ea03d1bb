//! Options as text: in `INSTR_CFG`, and in `--cfg=` arguments.

/// One `name:value` item, with its original text.
#[derive(Debug, PartialEq)]
pub(crate) struct Item<'a> {
    pub written: &'a str,
    pub name: &'a str,
    /// Empty if there is no colon.
    pub value: &'a str,
}

/// SimGrid's options whose names have no prefix such as `network/`.
const WITHOUT_FAMILY: [&str; 3] = ["help-nostop", "path", "plugin"];

/// Splits text into items, at blanks and commas as SimGrid does. A value may hold both: it lasts
/// until the next word that starts an option. Quotes around a whole value keep such words in it.
pub(crate) fn items(mut text: &str) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(separates);
        let name_end = text.find(|letter| letter == ':' || separates(letter));
        let (name, rest) = text.split_at(name_end.unwrap_or(text.len()));
        let (value, after) = rest.strip_prefix(':').map_or(("", rest), split_value);
        let written = text[..text.len() - after.len()].trim_end();
        text = after;
        (!written.is_empty()).then_some(Item { written, name, value })
    })
}

fn separates(letter: char) -> bool {
    letter == ',' || letter.is_whitespace()
}

fn split_value(text: &str) -> (&str, &str) {
    let quoted = ['"', '\''].into_iter().find_map(|quote| {
        let (value, rest) = text.strip_prefix(quote)?.split_once(quote)?;
        (rest.trim().is_empty() || starts_an_option(rest)).then_some((value, rest))
    });
    quoted.unwrap_or_else(|| {
        let mut gaps = text.match_indices(separates).map(|(index, _)| index);
        let end = gaps.find(|&index| starts_an_option(&text[index..]));
        let (value, rest) = text.split_at(end.unwrap_or(text.len()));
        (value.trim(), rest)
    })
}

fn starts_an_option(text: &str) -> bool {
    let text = text.trim_start_matches(separates);
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "/_-".contains(letter);
    let (name, rest) = text.split_at(text.find(|letter| !is_in_name(letter)).unwrap_or(text.len()));
    // Prose has a blank after its colon, and a filter's path has a second colon.
    let has_value = rest
        .strip_prefix(':')
        .is_some_and(|value| value.starts_with(|letter| letter != ':' && !separates(letter)));
    name.starts_with("tracing/")
        || name == "tracing" && rest.starts_with(':') && !rest.starts_with("::")
        || has_value && (is_about_tracing(name) || may_be_simgrids(name))
}

/// Whether a name looks like one of SimGrid's options.
pub(crate) fn may_be_simgrids(name: &str) -> bool {
    name.contains('/') && name.starts_with(|letter: char| letter.is_ascii_lowercase())
        || WITHOUT_FAMILY.contains(&name)
}

/// Whether a name is meant for instr. SimGrid's other options are the program's.
pub(crate) fn is_about_tracing(name: &str) -> bool {
    let name = name.split('=').next().unwrap_or(name).to_lowercase();
    // A typo in the name must cause an error. Otherwise the option would be silently ignored.
    name.starts_with("tracing/")
        || super::why_removed(&name).is_some()
        || super::names().any(|(known, _)| strsim::osa_distance(&name, known) <= 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> Vec<(&str, &str)> {
        items(text).map(|item| (item.name, item.value)).collect()
    }

    #[test]
    fn values_may_hold_blanks_and_colons() {
        assert_eq!(
            pairs(" tracing:yes\ttracing/comment:run 3: see http://x  tracing/filter:a::b=off "),
            [
                ("tracing", "yes"),
                ("tracing/comment", "run 3: see http://x"),
                ("tracing/filter", "a::b=off")
            ]
        );
        assert_eq!(
            pairs("tracing/comment:'with tracing:no' network/model:CM02"),
            [("tracing/comment", "with tracing:no"), ("network/model", "CM02")]
        );
    }

    #[test]
    fn an_option_without_a_colon_is_an_item_of_its_own() {
        assert_eq!(
            pairs("tracing:yes tracing/basic tracing/precision=3"),
            [("tracing", "yes"), ("tracing/basic", ""), ("tracing/precision=3", "")]
        );
    }
}
