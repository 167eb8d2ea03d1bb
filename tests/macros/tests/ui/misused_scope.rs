use instr_core::scope;

fn unnamed() {
    let _guard = scope!();
    let _guard = scope!("sort", colour = "#ffffff");
    let _guard = scope!("sort", category = render);
}

fn main() {}
