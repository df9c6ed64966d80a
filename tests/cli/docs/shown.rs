//! Each block of a page is run, or is taken from a real file.

use std::fs;
use std::path::Path;

use itertools::Itertools;

use super::page::{self, Block, Kind, Page};
use super::project::{self, FILES, File, ROOT};
use super::{assert_none, elsewhere, transcript};
use crate::harness::{Folder, tool};

/// The folders that a page's commands can use.
const COPIED: [&str; 5] = ["benchmarks/", "editors/", "examples/", "scripts/", "tests/"];

/// A page that runs one of these is skipped where it is not installed.
const OPTIONAL: [(&str, &str); 5] =
    [("ocaml", "-version"), ("dune", "--version"), ("cvc5", "-V"), ("dot", "-V"), ("jq", "-V")];

#[test]
fn every_command_prints_what_is_shown_and_every_listing_is_real() {
    let is_rewriting = std::env::var_os("HORNPIPE_DOCS_REWRITE").is_some();
    assert_none(page::chosen().iter().filter(|page| can_run(page)).flat_map(|page| {
        let (faults, corrected) = check(page);
        if is_rewriting && corrected != page.text {
            fs::write(Path::new(ROOT).join(page.name), corrected).unwrap();
        }
        faults
    }));
}

#[test]
fn a_page_cannot_show_what_is_not_so() {
    let faults = |text: &str| check(&Page::new("a.md", text)).0.join("\n");
    let file = "```ocaml title=a.ml\nlet main n = n + 1\n```\n";
    assert_eq!(faults(&format!("{file}```console\n$ hornpipe run a.ml 1\n2\n```")), "");
    for (text, fault) in [
        (format!("{file}```console\n$ hornpipe run a.ml 1\n3\n```"), "prints\n2\nand not\n3"),
        ("```console\n$ hornpipe run missing.ml\n...\n```".into(), "exits with 2"),
        ("    hornpipe verify a.ml".into(), "indented"),
        ("```sh\nhornpipe verify a.ml\n```".into(), "nothing runs"),
        ("```diagram\n$ ls\n```".into(), "exits with 0"),
        ("```diagram\nhornpipe verify a.ml\n```".into(), "nothing runs"),
        ("Run `hornpipe verify a.ml`.".into(), "nothing runs"),
        ("```\na.ml: safe, as no run has said\n```".into(), "not a part of any file"),
    ] {
        assert!(faults(&text).contains(fault), "{text}\n{}", faults(&text));
    }
    if tool("ocamlc", &["-version"], "").is_some() {
        assert!(faults("```ocaml title=a.ml\nlet x = 1 + true\n```").contains("ocamlc rejects"));
    }
}

fn can_run(page: &Page) -> bool {
    let transcripts = page.blocks.iter().filter(|block| matches!(block.kind, Kind::Transcript));
    let steps = transcripts.flat_map(|block| transcript::parse(&block.body.text)).collect_vec();
    let is_used = |name| steps.iter().any(|step| step.command.split(' ').contains(&name));
    OPTIONAL.iter().all(|&(name, option)| !is_used(name) || tool(name, &[option], "").is_some())
}

/// The faults of a page, and the page with the real output of its commands.
fn check(page: &Page) -> (Vec<String>, String) {
    let has_commands = page.blocks.iter().any(|block| matches!(block.kind, Kind::Transcript));
    let folder = if has_commands { copy_of_project() } else { Folder::new() };
    let (mut faults, mut corrected, mut copied) = (elsewhere::unrun(page), String::new(), 0);
    let mut created = Vec::new();
    for Block { kind, body, .. } in &page.blocks {
        match kind {
            Kind::File(name) => {
                folder.write(name, &body.text);
                created.push(File { name: name.clone(), text: body.text.clone() });
            }
            Kind::Transcript => {
                let mut steps = transcript::parse(&body.text);
                let wrong = transcript::replay(&mut steps, folder.as_ref());
                if !wrong.is_empty() {
                    corrected += &page.text[copied..body.bytes.start];
                    corrected += &transcript::print(&steps);
                    copied = body.bytes.end;
                }
                faults.extend(wrong.iter().map(|message| page.fault(body, message)));
            }
            Kind::Indented => faults.push(page.fault(body, "an indented block is not checked")),
            Kind::Commands | Kind::Excerpt | Kind::Figure => {}
        }
    }
    created.extend(project::files(folder.as_ref()));
    let listings = page.blocks.iter().filter(|it| matches!(it.kind, Kind::File(_) | Kind::Excerpt));
    faults.extend(
        listings.filter_map(|it| Some(page.fault(&it.body, check_listing(it, &created).err()?))),
    );
    (faults, corrected + &page.text[copied..])
}

fn copy_of_project() -> Folder {
    let folder = Folder::new();
    for file in FILES.iter().filter(|file| COPIED.iter().any(|it| file.name.starts_with(it))) {
        folder.write(&file.name, &file.text);
        let permissions = fs::metadata(Path::new(ROOT).join(&file.name)).unwrap().permissions();
        fs::set_permissions(folder.path(&file.name), permissions).unwrap();
    }
    folder
}

fn check_listing(block: &Block, created: &[File]) -> Result<(), String> {
    let is_ocaml = block.language == "ocaml";
    let files = || created.iter().chain(FILES.iter());
    let is_candidate = |file: &&File| match is_ocaml {
        true => file.name.ends_with(".ml"),
        false => !file.name.ends_with(".md") && !file.name.starts_with("tests/cli/docs/"),
    };
    let source = files().filter(is_candidate).find(|file| is_part(&block.body.text, &file.text));
    let source = source.ok_or("this is not a part of any file")?;
    if is_ocaml { compile(source, files()) } else { Ok(()) }
}

/// Whether `text` has the lines of `listing`, at any indentation. A line `...` skips any.
fn is_part(listing: &str, text: &str) -> bool {
    let listing = listing.lines().map(str::trim).collect_vec();
    if !listing.iter().all(|line| *line == "..." || text.contains(line)) {
        return false;
    }
    let text = text.lines().map(str::trim).collect_vec();
    let mut pieces = listing.split(|line| *line == "...").filter(|piece| !piece.is_empty());
    let rest = pieces.try_fold(&text[..], |rest, piece| {
        Some(&rest[rest.windows(piece.len()).position(|lines| lines == piece)? + piece.len()..])
    });
    rest.is_some()
}

/// Compiles `source`, after the modules beside it that it names.
fn compile<'a>(source: &'a File, files: impl Iterator<Item = &'a File>) -> Result<(), String> {
    let is_needed = |file: &&File| {
        let path = Path::new(&file.name);
        let mut module = format!("{}.", path.file_stem().unwrap().display());
        module[..1].make_ascii_uppercase();
        path.parent() == Path::new(&source.name).parent()
            && file.name.ends_with(".ml")
            && file.name != source.name
            && source.text.contains(&module)
    };
    let folder = Folder::new();
    let mut arguments = vec!["-c".to_owned(), "-I".to_owned(), folder.path("")];
    for file in files.filter(is_needed).unique_by(|file| &file.name).chain([source]) {
        let name = file.name.rsplit('/').next().unwrap();
        folder.write(name, &file.text);
        arguments.push(folder.path(name));
    }
    match tool("ocamlc", &arguments.iter().map(String::as_str).collect_vec(), "") {
        Some(ran) if ran.status != 0 => Err(format!("ocamlc rejects it:\n{}", ran.stderr)),
        _ => Ok(()),
    }
}
