//! Rust's tests, which share a file with the code.

use syn::spanned::Spanned;
use syn::{Attribute, Item};

#[derive(Debug, Default, PartialEq)]
pub struct RustSource {
    pub code: String,
    /// Its top-level `#[cfg(test)]` modules, which work as well at the end of the file as where they were.
    pub tests: String,
    pub parses: bool,
}

impl RustSource {
    /// A file that does not parse is all code.
    pub fn split(text: &str) -> Self {
        let text = crate::text::without_bom(text);
        let file = syn::parse_str::<syn::File>(text).ok();
        let mut source = Self { parses: file.is_some(), ..Self::default() };
        let mut done = 0;
        for item in file.into_iter().flat_map(|file| file.items) {
            if matches!(&item, Item::Mod(module) if module.attrs.iter().any(is_cfg_test)) {
                let place = item.span().byte_range();
                source.code += text[done..place.start].trim_end();
                source.tests += &format!("\n{}\n", &text[place.clone()]);
                done = place.end;
            }
        }
        source.code = format!("{}\n", (source.code + &text[done..]).trim_end());
        source
    }
}

fn is_cfg_test(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|name| name == "test")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_module_comes_out_whatever_braces_its_strings_hold() {
        let tests = r##"#[cfg(test)] mod tests { fn a<'a>() { ("}\"", '}', '\'', r#"
}"}"#); /* } */ } // }
}"##;
        let code = "#[cfg(test)] use a::b;\nfn é() { #[cfg(test)] mod inner {} }";
        let source = RustSource::split(&format!("{code}\n\n{tests}\nfn last() {{}}\n"));
        assert_eq!(
            source,
            RustSource {
                code: format!("{code}\nfn last() {{}}\n"),
                tests: format!("\n{tests}\n"),
                parses: true
            }
        );
        assert_eq!(RustSource::split("#[cfg(test)] mod tests {").tests, "");
    }
}
