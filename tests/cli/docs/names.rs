//! What the pages name exists: links, paths, variables, commands and options.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex_lite::Regex;

use super::assert_none;
use super::page::{self, Page};
use super::project::{self, FILES, ROOT};
use crate::harness::hornpipe;

/// The options of each command, such as `hornpipe bench report`, as its `--help` lists them.
static USAGE: LazyLock<BTreeMap<String, BTreeSet<String>>> = LazyLock::new(|| {
    let (mut usage, mut pending) = (BTreeMap::new(), vec!["hornpipe".to_owned()]);
    while let Some(command) = pending.pop() {
        let help = hornpipe(&command.split(' ').skip(1).chain(["--help"]).collect_vec()).expect(0);
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = names.filter(|name| !["", "help"].contains(name));
        pending.extend(names.map(|name| format!("{command} {name}")));
        let heads = help.lines().filter(|it| it.starts_with("  -") || it.starts_with("      --"));
        let heads = heads.map(|line| line.trim().split("  ").next().unwrap());
        usage.insert(command, heads.flat_map(options).map(str::to_owned).collect());
    }
    usage
});

fn options(text: &str) -> impl Iterator<Item = &str> {
    static OPTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^| )(--[a-z][a-z0-9-]*|-[a-zA-Z]\b)").unwrap());
    OPTION.captures_iter(text).map(|found| found.get(1).unwrap().as_str())
}

/// If `line` calls hornpipe, checks that it has such a command, with such options.
pub(super) fn check_usage(line: &str) -> Result<(), String> {
    let called =
        USAGE.iter().rfind(|(name, _)| format!("{line} ").starts_with(&format!("{name} ")));
    let Some((command, known)) = called else { return Ok(()) };
    if command == "hornpipe"
        && line.split(' ').nth(1).is_some_and(|it| it.starts_with(char::is_lowercase))
    {
        return Err(format!("`{line}` is no command"));
    }
    let unknown = options(line).find(|option| !known.contains(*option));
    unknown.map_or(Ok(()), |option| Err(format!("`{command}` has no option `{option}`")))
}

#[test]
fn the_page_of_commands_has_the_options_that_help_has() {
    let page = Page::new("docs/cli.md", project::text("docs/cli.md"));
    let shown: BTreeSet<_> = page.spans.iter().flat_map(|span| options(&span.text)).collect();
    let real: BTreeSet<_> = USAGE.values().flatten().map(String::as_str).collect();
    assert!(real.contains("--slowdown"), "the commands within commands are read too");
    let has_command = |command: &&String| {
        let name = command.trim_start_matches("hornpipe").trim();
        page.spans.iter().any(|span| span.text.trim_start_matches("hornpipe ").starts_with(name))
    };
    let commands = USAGE.keys().filter(|it| !has_command(it)).map(String::as_str);
    let lacking = real.difference(&shown).copied().chain(commands);
    let lacking = lacking.map(|name| format!("{} lacks `{name}`", page.name));
    let invented = shown.difference(&real).map(|option| format!("no command has `{option}`"));
    assert_none(lacking.chain(invented));
}

#[test]
fn every_link_leads_somewhere() {
    let all = page::all().collect_vec();
    let resolve = |page: &str, path: &str| match path {
        "" => Path::new(ROOT).join(page).canonicalize().ok(),
        _ => Path::new(ROOT).join(page).with_file_name(path).canonicalize().ok(),
    };
    let exists = |page: &Page, link: &str| {
        let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
        let Some(target) = resolve(page.name, path) else { return false };
        let mut pages = all.iter().filter(|it| resolve(it.name, "").as_ref() == Some(&target));
        anchor.is_empty() || pages.any(|page| page.anchors.iter().any(|it| it == anchor))
    };
    assert_none(page::chosen().iter().flat_map(|page| {
        let dead =
            page.links.iter().filter(|it| !it.text.contains("://") && !exists(page, &it.text));
        dead.map(|link| page.fault(link, format!("`{}` leads nowhere", link.text))).collect_vec()
    }));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = Page::new("README.md", project::text("README.md"));
    let is_listed = |name| readme.links.iter().any(|link| link.text == name);
    let unlisted = page::all().filter(|it| it.name.starts_with("docs/") && !is_listed(it.name));
    assert_none(unlisted.map(|page| format!("README.md has no link to {}", page.name)));
}

#[test]
fn the_paths_variables_and_commands_in_sentences_exist() {
    let is_path = |text: &str| {
        let top = text.split_once('/').map_or("", |(top, _)| top);
        let is_plain = !text.contains(|it: char| it.is_uppercase() || " *{".contains(it));
        is_plain && FILES.iter().any(|file| file.name.starts_with(&format!("{top}/")))
    };
    let is_read =
        |name: &str| FILES.iter().any(|it| !it.name.ends_with(".md") && it.text.contains(name));
    let check = |text: &str| match text.split(['=', ' ']).next().unwrap() {
        name if name.starts_with("HORNPIPE_") && !is_read(name) => {
            Err(format!("nothing reads `{name}`"))
        }
        _ if is_path(text) && !Path::new(ROOT).join(text).exists() => {
            Err(format!("there is no `{text}`"))
        }
        _ => check_usage(text),
    };
    assert_none(page::chosen().iter().flat_map(|page| {
        page.spans.iter().filter_map(|span| Some(page.fault(span, check(&span.text).err()?)))
    }));
}

#[test]
fn the_pages_that_the_code_cites_exist() {
    let cited = Regex::new(r"\bdocs/[a-z/-]+\.md").unwrap();
    assert_none(FILES.iter().flat_map(|file| {
        let lines = file.text.lines().filter(|line| line.contains("docs/"));
        let pages = lines.flat_map(|line| cited.find_iter(line)).map(|found| found.as_str());
        let missing = pages.filter(|page| !Path::new(ROOT).join(page).exists());
        missing.map(|page| format!("{} cites {page}", file.name))
    }));
}
