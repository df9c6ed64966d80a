//! The crates depend on each other as the table in `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::Path;

/// The texts between backticks.
fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

#[test]
fn each_crate_depends_on_just_those_that_the_table_names() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = read_to_string(root.join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.ends_with("| depends on |")).skip(2);
    let mut documented = BTreeMap::new();
    for row in rows.take_while(|line| !line.starts_with("| `src`")) {
        let cells: Vec<_> = row.split('|').collect();
        let names: BTreeSet<_> = quoted(cells[3]).map(String::from).collect();
        documented.extend(quoted(cells[1]).map(|folder| (root.join(folder), names.clone())));
    }

    let manifests = ["logic", "horn", "frontend/*", "solvers/*"].into_iter().flat_map(|members| {
        glob::glob(&format!(
            "{}/{members}/Cargo.toml",
            glob::Pattern::escape(root.to_str().unwrap())
        ))
        .unwrap()
    });
    let actual = manifests.map(Result::unwrap).map(|path| {
        let manifest: toml::Table = read_to_string(&path).unwrap().parse().unwrap();
        let names = manifest["dependencies"].as_table().unwrap().keys();
        let ours = names.filter_map(|name| name.strip_prefix("hornpipe-")).map(String::from);
        (path.parent().unwrap().to_owned(), ours.collect())
    });
    assert_eq!(actual.collect::<BTreeMap<_, _>>(), documented);
}
