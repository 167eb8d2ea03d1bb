//! Tells apart functions that have the same name.

/// Gives each function a name that none of the others has, with as little of its path as it takes.
///
/// Each comes with its line, and with what `type_name` gives for a closure in its call site.
pub(super) fn distinct_names(functions: &[(&str, u32)]) -> Vec<String> {
    let candidates: Vec<_> = functions.iter().map(|&(path, line)| candidates(path, line)).collect();
    let choose = |(index, own): (usize, &[String; 4])| {
        let is_unique =
            |&level: &usize| candidates.iter().filter(|it| it[level] == own[level]).count() == 1;
        match (0..own.len()).find(is_unique) {
            Some(level) => own[level].clone(),
            // A macro has written both, or they are in two versions of one crate.
            None => format!("{}#{}", own[3], index + 1),
        }
    };
    candidates.iter().enumerate().map(choose).collect()
}

/// The names that a function can have, from the shortest: `Db::get`, `<Db as Store>::get`,
/// `<app::Db as app::Store>::get`, and the last with its line.
fn candidates(closure: &str, line: u32) -> [String; 4] {
    let function = closure.rsplit_once("::__INSTR_SITE").map_or(closure, |(function, _)| function);
    let mut segments = split_outside_brackets(function, "::");
    segments.retain(|segment| !segment.starts_with('{'));
    let full = segments.join("::");
    let [.., parent, name] = segments[..] else { return [(); 4].map(|()| full.clone()) };
    let short = |parent: &str| format!("{}::{name}", without_modules(parent));
    [short(self_type(parent)), short(parent), full.clone(), format!("{full}:{line}")]
}

/// The type in `<Type as Trait>`, `<impl Trait for Type>` or `<impl Type>`.
fn self_type(segment: &str) -> &str {
    let Some(inner) = segment.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) else {
        return segment;
    };
    match inner.strip_prefix("impl ") {
        Some(block) => split_outside_brackets(block, " for ").pop().unwrap_or(block),
        None => split_outside_brackets(inner, " as ")[0],
    }
}

/// Turns `app::Queue<alloc::string::String>` into `Queue<String>`.
fn without_modules(text: &str) -> String {
    let mut pieces: Vec<&str> = text.split("::").collect();
    let last = pieces.pop();
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    pieces.into_iter().map(|piece| piece.trim_end_matches(is_in_name)).chain(last).collect()
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, character) in text.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if !text[..index].ends_with('-') => depth -= 1,
            _ if depth == 0 && index >= start && text[index..].starts_with(separator) => {
                parts.push(&text[start..index]);
                start = index + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}
