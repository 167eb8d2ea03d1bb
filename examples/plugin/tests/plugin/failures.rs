//! Formats that don't exist, or that fail.

use std::io::{self, Write};

use instr_core::plugin::{self, Event, Format, FormatPlugin};
use instr_core::{Error, Tracer};
use instr_tests::Scratch;

/// Writes more than a buffer holds in each of its methods, and fails in the one that it names.
struct FailsIn(&'static str);

impl FailsIn {
    fn write(&self, out: &mut dyn Write, method: &str) -> io::Result<()> {
        out.write_all(&vec![b'x'; 100_000])?;
        if self.0 == method { Err(io::Error::other("out of ink")) } else { Ok(()) }
    }
}

impl Format for FailsIn {
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.write(out, "begin")
    }

    fn event(&mut self, out: &mut dyn Write, _: f64, _: &Event<'_>) -> io::Result<()> {
        self.write(out, "event")
    }

    fn end(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.write(out, "end")
    }
}

plugin::submit!(FormatPlugin::new("fails-in-begin", || Box::new(FailsIn("begin"))));
plugin::submit!(FormatPlugin::new("fails-in-event", || Box::new(FailsIn("event"))));
plugin::submit!(FormatPlugin::new("fails-in-end", || Box::new(FailsIn("end"))));

#[test]
fn an_unknown_format_fails_the_start_and_lists_the_known_ones() {
    let scratch = Scratch::new();
    let builder = Tracer::builder().paje(scratch.join("run.trace"));
    let error = builder.output("state-time", scratch.join("times.csv")).start().unwrap_err();
    for part in ["times.csv", "no format `state-time`", "state-times", "paje", "as _;"] {
        assert!(error.to_string().contains(part), "{error}");
    }
    assert_eq!(scratch.entries(), [""; 0]);
}

#[test]
fn a_failing_format_leaves_the_journal_and_earlier_files_alone() {
    for format in ["fails-in-begin", "fails-in-event", "fails-in-end"] {
        let scratch = Scratch::new();
        let builder = Tracer::builder()
            .paje(scratch.join("run.trace"))
            .output("state-times", scratch.write("times.csv", "of an earlier run"))
            .output(format, scratch.join("failing.txt"));
        let error = builder.start().unwrap().finish().unwrap_err();

        assert!(error.to_string().contains("failing.txt: out of ink"), "{error}");
        let Error::Finish { journal: Some(journal), .. } = &error else { panic!("{error}") };
        let journal = journal.file_name().unwrap().to_str().unwrap();
        assert_eq!(scratch.entries(), [journal, "times.csv"], "{format}");
        assert_eq!(scratch.read("times.csv"), "of an earlier run");
    }
}

plugin::submit!(FormatPlugin::new("TI", || Box::new(FailsIn("nothing"))));

#[test]
fn a_name_that_is_taken_in_another_letter_case_fails_the_start() {
    let scratch = Scratch::new();
    let error = Tracer::builder().output("Ti", scratch.join("run.ti")).start().unwrap_err();
    assert!(error.to_string().ends_with("two formats are called `ti`"), "{error}");
}
