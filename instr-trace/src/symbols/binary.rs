//! What an executable or a shared library says about itself, apart from its debug information.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

/// An ELF file. Only the parts that are asked for are read.
pub struct Binary(ReadCache<File>);

/// A section of a [`Binary`].
pub struct Section {
    /// Its addresses, relative to the module's load address.
    pub addresses: Range<u64>,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// The functions of a [`Binary`]'s symbol tables, by address.
#[derive(Default)]
pub struct Functions(Vec<(Range<u64>, Box<str>)>);

impl Binary {
    /// `None` if the file can't be opened.
    pub fn open(path: &Path) -> Option<Self> {
        File::open(path).ok().map(|file| Self(ReadCache::new(file)))
    }

    fn parse(&self) -> Option<object::File<'_, &ReadCache<File>>> {
        object::File::parse(&self.0).ok()
    }

    /// The linker's hash of the file's contents. It is empty if there is none.
    pub fn build_id(&self) -> Vec<u8> {
        self.parse().and_then(|file| file.build_id().ok()?.map(Vec::from)).unwrap_or_default()
    }

    /// The section of that name.
    pub fn section(&self, name: &str) -> Option<Section> {
        let file = self.parse()?;
        let section = file.section_by_name(name)?;
        let addresses = section.address()..section.address().saturating_add(section.size());
        Some(Section { addresses, bytes: section.data().ok()?.into() })
    }

    /// The functions that its symbol tables name. A stripped file has only those that it exports.
    pub fn functions(&self) -> Functions {
        let Some(file) = self.parse() else { return Functions::default() };
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let mut all: Vec<_> = symbols
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
            .filter_map(|symbol| {
                let addresses = symbol.address()..symbol.address().saturating_add(symbol.size());
                Some((addresses, symbol.name().ok()?.into()))
            })
            .collect();
        all.sort_by_key(|(addresses, _)| addresses.start);
        Functions(all)
    }
}

impl Functions {
    /// The name of the function that holds `address`.
    pub fn name_at(&self, address: u64) -> Option<String> {
        let before = self.0.partition_point(|(addresses, _)| addresses.start <= address);
        let (addresses, name) = self.0[..before].last()?;
        addresses.contains(&address).then(|| demangle(name))
    }
}

/// A symbol's name as the source has it.
pub(super) fn demangle(symbol: &str) -> String {
    // gfortran writes `module::procedure` as `__module_MOD_procedure`.
    match symbol.strip_prefix("__").and_then(|rest| rest.split_once("_MOD_")) {
        Some((module, procedure)) => format!("{module}::{procedure}"),
        None if symbol.starts_with("_Z") || symbol.starts_with("_R") => {
            addr2line::demangle_auto(symbol.into(), None).into_owned()
        }
        // The demangler would take a plain name such as `f` for the code of a C++ type.
        None => symbol.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn only_mangled_names_are_demangled() {
        for plain in ["f", "g", "v", "Pi", "Ss", "main", "solve_"] {
            assert_eq!(demangle(plain), plain);
        }
        assert_eq!(demangle("_ZN4halo4swapEi"), "halo::swap(int)");
        assert_eq!(demangle("_RNvC4halo4swap"), "halo::swap");
    }
}
