//! Help, colour, progress, pipes and completions.

use instr_tests::Scratch;

use crate::support::{assert_fails, instr, shell, trace};

#[test]
fn every_subcommand_has_examples_and_completes() {
    let scratch = Scratch::new();
    let help = instr(&scratch, ["--help"]).succeed().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"convert"), "{help}");
    for name in names.into_iter().filter(|name| *name != "help") {
        let help = instr(&scratch, [name, "--help"]).succeed().stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, rest)| rest.contains(&format!("instr {name}"))),
            "{help}"
        );
    }
    let complete = "source <($INSTR completions bash); COMP_WORDS=(instr convert --mi); COMP_CWORD=2; \
                    _instr instr --mi convert; echo $COMPREPLY";
    assert_eq!(shell(&scratch, complete).stdout, "--min-duration\n");
}

#[test]
fn colour_and_progress_are_only_for_a_terminal() {
    let scratch = Scratch::new();
    scratch.write("t", &trace("12 1 S a x"));
    let clean = "unset NO_COLOR CLICOLOR CLICOLOR_FORCE CI; export TERM=xterm";
    let piped = shell(&scratch, &format!("{clean}; $INSTR check t"));
    assert!(piped.stdout.starts_with("t is valid") && piped.stderr.is_empty(), "{piped:?}");
    let on_terminal = |setting| {
        shell(&scratch, &format!("{clean}; {setting} script -qec '$INSTR check t' /dev/null"))
            .stdout
    };
    let shown = on_terminal("");
    assert!(shown.contains("\x1b[32mvalid") && shown.contains("Reading t"), "{shown:?}");
    assert!(on_terminal("NO_COLOR=1").contains("t is valid"));
}

#[test]
fn a_closed_pipe_ends_quietly_and_a_full_disk_does_not() {
    let scratch = Scratch::new();
    scratch.write("t", &trace(&["13 1 S a"; 20_000].join("; ")));
    let output = shell(&scratch, "$INSTR check t | head -1");
    assert_eq!(
        (output.status.code(), output.stdout.lines().count(), &*output.stderr),
        (Some(1), 1, "")
    );
    let output = shell(&scratch, "exec > >(true); wait $!; $INSTR completions zsh");
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), ""));
    assert_fails(&shell(&scratch, "$INSTR check t > /dev/full"), "No space left");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    scratch.write("t\x1b[2J", &trace("12 1 S \x1b]0;title\x07\u{202e} x"));
    let line = "export CLICOLOR_FORCE=1; $INSTR check t*; $INSTR convert t* out.csv 2>&1";
    let printed = shell(&scratch, line).stdout;
    assert_eq!(printed.matches(r"`\u{1b}]0;title\u{7}\u{202e}`").count(), 2, "{printed}");
    assert!(!printed.contains("\x1b]") && !printed.contains("\x1b[2J"), "{printed:?}");
}
