//! The ways to ask for a Perfetto trace.

use instr_core::{Tracer, state};
use instr_tests::Scratch;

use crate::decoder;

#[state]
fn work() {}

fn assert_has_the_work(scratch: &Scratch, file: &str) {
    assert_eq!(decoder::read(&scratch.join(file)).slices_named("work").len(), 1);
}

#[test]
fn options_choose_it() {
    instr_tests::in_own_process("true", || {
        for (in_code, options, files) in [
            (None, "tracing/smpi/format:Perfetto", &["instr.pftrace"][..]),
            (None, "tracing/filename:a.pftrace", &["a.pftrace"]),
            (None, "tracing/smpi/format:perfetto,tracing/filename:a", &["a"]),
            (Some("paje"), "tracing/perfetto:a", &["a", "code"]),
            (Some("perfetto"), "tracing/filename:a", &["a"]),
        ] {
            let scratch = Scratch::new();
            std::env::set_current_dir(scratch.path()).unwrap();
            let builder = Tracer::builder().args(&mut vec![format!("--cfg={options}")]);
            let builder = in_code.into_iter().fold(builder, |it, format| it.output(format, "code"));
            let tracer = builder.start().unwrap();
            tracer.rank(0).run(work);
            tracer.finish().unwrap();
            assert_eq!(scratch.entries(), files);
            assert_has_the_work(&scratch, files[0]);
        }
    });
}

#[test]
fn the_attribute_on_main_chooses_it() {
    #[instr_core::main(perfetto = path)]
    fn program(path: &str) {
        work();
    }

    instr_tests::in_own_process("true", || {
        let scratch = Scratch::new();
        program(scratch.join("a.pftrace").to_str().unwrap());
        assert_eq!(scratch.entries(), ["a.pftrace"]);
        assert_has_the_work(&scratch, "a.pftrace");
    });
}
