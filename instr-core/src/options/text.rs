//! Options as text: in `INSTR_CFG`, and in `--cfg=` arguments.

/// `name:value`, as it was written and as it is meant.
#[derive(Debug, PartialEq)]
pub(crate) struct Item<'a> {
    pub written: &'a str,
    pub name: &'a str,
    /// Empty if there is no colon.
    pub value: &'a str,
}

/// Splits text into items. A value may hold blanks: it lasts until the next word that starts an
/// option, or if it starts with a quote, until the closing one.
pub(crate) fn items(mut text: &str) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let name_end = text.find(|letter: char| letter == ':' || letter.is_whitespace());
        let (name, rest) = text.split_at(name_end.unwrap_or(text.len()));
        let (value, after) = rest.strip_prefix(':').map_or(("", rest), split_value);
        let written = text[..text.len() - after.len()].trim_end();
        text = after;
        (!written.is_empty()).then_some(Item { written, name, value })
    })
}

fn split_value(text: &str) -> (&str, &str) {
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.split_once(quote));
    quoted.unwrap_or_else(|| {
        let mut blanks = text.match_indices(char::is_whitespace).map(|(index, _)| index);
        let end = blanks.find(|&index| starts_an_option(text[index..].trim_start()));
        let (value, rest) = text.split_at(end.unwrap_or(text.len()));
        (value.trim(), rest)
    })
}

fn starts_an_option(text: &str) -> bool {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "/_-".contains(letter);
    let (name, rest) = text.split_at(text.find(|letter| !is_in_name(letter)).unwrap_or(text.len()));
    name.starts_with("tracing/")
        || rest.starts_with(':') && (name.contains('/') || is_near_tracing(name))
}

/// Whether a name is meant for instr. SimGrid's other options are the program's.
pub(crate) fn is_about_tracing(name: &str) -> bool {
    let family = name.split('/').next().unwrap_or(name);
    is_near_tracing(family)
        || super::why_removed(name).is_some()
        || super::names().any(|(known, _)| known == name)
}

/// A slip in the name must be an error, and not an option that silently does nothing.
fn is_near_tracing(word: &str) -> bool {
    strsim::osa_distance(&word.to_lowercase(), "tracing") <= 2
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
