//! Short forms of what `pj_dump` lists.

use instr_tests::PajeDump;

/// Each message's sender, receiver and bytes, sorted.
pub fn arrows(paje: &PajeDump) -> Vec<(usize, usize, u64)> {
    paje.messages().iter().map(|message| (message.from, message.to, message.bytes)).collect()
}

/// The names of a container's states, in the order in which they began.
pub fn names(paje: &PajeDump, container: &str) -> Vec<String> {
    paje.states_on(container).into_iter().map(|state| state.value).collect()
}

/// The sizes of its states of that name.
pub fn sizes(paje: &PajeDump, container: &str, name: &str) -> Vec<String> {
    let states = paje.states_on(container).into_iter().filter(|state| state.value == name);
    states.filter_map(|state| state.extra.into_iter().next()).collect()
}
