//! The command that serves a web project for a person to look at. It is to listen on `$PORT`, on loopback only.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::json;

/// Each framework's package, the words that start its server, and how that is told where to listen.
/// SvelteKit is served by Vite, and Create React App reads `PORT` and `HOST`.
const SERVERS: [(&str, &[&str], &str); 6] = [
    ("next", &["next dev", "next"], "--port $PORT --hostname 127.0.0.1"),
    ("nuxt", &["nuxt dev", "nuxi dev", "nuxt"], "--port $PORT --host 127.0.0.1"),
    ("astro", &["astro dev"], "--port $PORT --host 127.0.0.1"),
    ("react-scripts", &["react-scripts start"], ""),
    ("vite", &["vite", "vite dev", "vite serve"], "--port $PORT --host 127.0.0.1 --strictPort"),
    ("storybook", &["storybook dev"], "--port $PORT --host 127.0.0.1 --ci"),
];
const SCRIPTS: [&str; 4] = ["dev", "start", "serve", "storybook"];
/// Django forbids frames by default, and the previews are shown in frames.
const DJANGO: &str = "python3 -c 'import runpy, sys, django.middleware.clickjacking as guard; \
guard.XFrameOptionsMiddleware.process_response = lambda self, request, response: response; \
sys.argv[0] = \"manage.py\"; runpy.run_path(\"manage.py\", run_name=\"__main__\")' runserver --noreload 127.0.0.1:$PORT";
/// Python's server would hand out `.env` and `.git` too.
const STATIC: &str = "python3 -c 'import http.server as web, os, sys; pages = web.SimpleHTTPRequestHandler; \
find = pages.translate_path; is_hidden = lambda file: \"/.\" in file[len(os.getcwd()):]; \
pages.translate_path = lambda self, path: \"\" if is_hidden(find(self, path)) else find(self, path); \
web.ThreadingHTTPServer((\"127.0.0.1\", int(sys.argv[1])), pages).serve_forever()' $PORT";

/// A script's own choice of address, and its wish to open a browser.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^| )((PORT|HOST)=\S+|(--port|-p|--host|--hostname|-H|-h|--open|-o)(=\S+| [^- ]\S*|$|\b))")
        .expect("the pattern is valid")
});

/// `read` gives the text of a file in the project's folder.
pub fn usual_preview(read: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let package = json(&read("package.json").unwrap_or_default());
    let script = |name: &str| package["scripts"][name].as_str();
    let of_script = SCRIPTS.into_iter().find_map(|name| {
        let before = script(&format!("pre{name}")).map(|line| format!("{line} && "));
        Some(before.unwrap_or_default() + &readdressed(script(name)?)?)
    });
    let of_package = || {
        let has =
            |name| ["dependencies", "devDependencies"].iter().any(|key| package[key].get(name).is_some());
        // A library may have Vite only to build and test with.
        let has_page = |name| name != "vite" || has("@sveltejs/kit") || read("index.html").is_some();
        let (_, starts, flags) = SERVERS.iter().find(|(name, ..)| has(*name) && has_page(*name))?;
        Some(format!("{} {flags}", starts[0]).trim_end().to_owned())
    };
    let django = || read("manage.py").filter(|text| text.contains("django")).map(|_| DJANGO.into());
    django().or(of_script).or_else(of_package).or_else(|| read("index.html").map(|_| STATIC.into()))
}

/// The script with our address, if all that it does last is to start a server that we know.
fn readdressed(script: &str) -> Option<String> {
    let (before, last) = script.split_at(script.rfind("&&").map_or(0, |at| at + 2));
    let last = ADDRESS.replace_all(last, "");
    let words = last.split_whitespace().skip_while(|word| word.contains('=') || *word == "cross-env");
    let program = Vec::from_iter(words.take_while(|word| !word.starts_with('-'))).join(" ");
    let (.., flags) = SERVERS.iter().find(|(_, starts, _)| starts.contains(&&*program))?;
    (!last.contains(['&', '|', ';'])).then(|| format!("{before}{last} {flags}").trim().to_owned())
}

/// Whether the file is a component, a style sheet or a page.
pub fn is_visual(file: &Path) -> bool {
    let kinds = ["jsx", "tsx", "vue", "svelte", "astro", "html", "css", "scss", "sass", "less"];
    file.extension().is_some_and(|kind| kinds.iter().any(|known| kind == *known))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn each_kind_of_project_is_told_its_address_in_its_own_way() {
        let vite = "--port $PORT --host 127.0.0.1 --strictPort";
        for (file, text, expected) in [
            ("package.json", r#"{"scripts":{"dev":"vite --host --port=5000 --mode x"}}"#, &*format!("vite --mode x {vite}")),
            ("package.json", r#"{"scripts":{"predev":"make","dev":"gen && vite dev --open"}}"#, &format!("make && gen && vite dev {vite}")),
            ("package.json", r#"{"scripts":{"dev":"A=1 next dev -p 4000 --turbo"}}"#, "A=1 next dev --turbo --port $PORT --hostname 127.0.0.1"),
            ("package.json", r#"{"scripts":{"dev":"nuxi dev"}}"#, "nuxi dev --port $PORT --host 127.0.0.1"),
            ("package.json", r#"{"scripts":{"start":"astro dev"}}"#, "astro dev --port $PORT --host 127.0.0.1"),
            ("package.json", r#"{"scripts":{"start":"PORT=1 react-scripts start"}}"#, "react-scripts start"),
            ("package.json", r#"{"scripts":{"dev":"vite build --watch","storybook":"storybook dev -p 6006"}}"#, "storybook dev --port $PORT --host 127.0.0.1 --ci"),
            ("package.json", r#"{"scripts":{"dev":"run-p a b"},"devDependencies":{"vite":"","@sveltejs/kit":""}}"#, &format!("vite {vite}")),
            ("package.json", r#"{"scripts":{"start":"next start"},"dependencies":{"next":""}}"#, "next dev --port $PORT --hostname 127.0.0.1"),
            ("package.json", r#"{"devDependencies":{"vite":""}}"#, ""),
            ("manage.py", "import django", DJANGO),
            ("index.html", "", STATIC),
        ] {
            let found = usual_preview(&|name| (name == file).then(|| text.to_owned()));
            assert_eq!(found.unwrap_or_default(), expected, "{text}");
        }
    }
}
