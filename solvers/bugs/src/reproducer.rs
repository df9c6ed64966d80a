//! Writes a failing run as an OCaml script.

use std::ops::Range;
use std::path::Path;

use hornpipe_core::interpret::{Audience, Code, Failure, Source, Witness, explain};
use hornpipe_core::{Chooser, ExprKind, Program};
use itertools::Itertools;

const HEADER: &str = "(* A failing run, found by hornpipe. Run this file with `ocaml`. *)\n";

const CONTRACT_NOTE: &str = "\
(* This run breaks a contract, the rules of `free`, or the bounds of an unsafe access. OCaml checks
   none of these, so this file makes the same calls but need not fail. `hornpipe run` checks all. *)\n";

const BIG_INTEGER_NOTE: &str = "\
(* This run needs integers beyond 63 bits, so it does not fail in the same way under OCaml.
   `hornpipe verify --int63` looks for one that does. *)\n";

/// The choices come from queues, by shadowing the functions that make them.
const PRELUDE: &str = r#"[@@@warning "-a"]
module Replay__ = struct
  let () = Gc.set { (Gc.get ()) with stack_limit = 1 lsl 27 }
  let choices : Obj.t Queue.t = Queue.create ()
  let results : Obj.t Queue.t = Queue.create ()
  let take queue = if Queue.is_empty queue then exit 0 else Obj.obj (Queue.pop queue)
  let choose () = take choices
  let any_function () = Obj.magic (fun _ -> take results)
  let choice value = Queue.add (Obj.repr value) choices
  let result value = Queue.add (Obj.repr value) results
end
module Stdlib = struct
  include Stdlib
  let read_int () : int = Replay__.choose ()
  module Random = struct
    include Random
    let bool () : bool = Replay__.choose ()
    let int n : int =
      if n < 0 || n = 0 && Queue.is_empty Replay__.choices then int n else Replay__.choose ()
  end
end
let read_int = Stdlib.read_int
module Random = Stdlib.Random
"#;

/// An OCaml script that fails as `witness` does, at the same file and line.
///
/// `sources` are the name and contents of each file that `program` was compiled from, the main
/// one last. The witness is a run of `part`, which is `program` or one of its parts. Returns `None`
/// if it does not fail.
pub fn reproducer(
    program: &Program,
    part: &Program,
    witness: &Witness,
    sources: &[(&str, &[u8])],
) -> Option<Vec<u8>> {
    let audience = Audience::Ocaml("(Replay__.any_function ())");
    let failure = explain(&Code::new(part), witness, audience).ok()?;
    let mut script = Vec::from(opening(&failure));
    let mut unsealing = String::new();
    for (file, &(name, text)) in (0..).zip(sources).filter(|(_, it)| !it.0.ends_with(".mli")) {
        let (module, next) = (module_name(name), sources.get(file as usize + 1));
        let is_module = next.is_some();
        if is_module {
            script.extend(format!("module {module} = struct\n").bytes());
        }
        script.extend(format!(";;\n# 1 \"{}\"\n", name.replace(['"', '\n', '\r'], "_")).bytes());
        script.extend(with_replayed_externals(program, file, text));
        script.extend(if is_module { "\nend\n" } else { "\n;;\n" }.bytes());
        if let Some((_, interface)) = next.filter(|it| it.0.strip_suffix('i') == Some(name))
            && module != "_"
        {
            let head = format!("module {module}__ = {module};;\nmodule {module} : sig\n");
            let tail = format!("\nend = {module}\n");
            script.extend([head.as_bytes(), interface, tail.as_bytes()].concat());
            // A function with a contract is an entry even if the interface hides it.
            if failure.entry.as_ref().is_some_and(|it| it.name.starts_with(&format!("{module}."))) {
                unsealing = format!(";;\nmodule {module} = {module}__\n");
            }
        }
    }
    script.extend(unsealing.bytes().chain(closing(&failure).bytes()));
    Some(script)
}

fn opening(failure: &Failure) -> String {
    let mut text = String::from(HEADER);
    text.extend(failure.exception.is_none().then_some(CONTRACT_NOTE));
    text.extend(failure.needs_big_integers.then_some(BIG_INTEGER_NOTE));
    text.push_str(PRELUDE);
    for choice in &failure.choices {
        if let Source::Chooser(chooser) = &choice.source
            && !matches!(chooser, Chooser::Contract | Chooser::Aside)
        {
            text += &format!("let () = Replay__.choice ({})\n", choice.value);
        }
    }
    text
}

/// What can only be written once the program's types are in scope.
fn closing(failure: &Failure) -> String {
    let Some(call) = &failure.entry else { return String::new() };
    let definitions = failure.shared.iter().map(|(name, value)| format!("{name} = {value}"));
    let shared: Vec<_> = match &failure.heap {
        Some(heap) if heap.is_cyclic => {
            vec![format!("  let rec {} in\n", definitions.format("\n  and "))]
        }
        _ => definitions.map(|definition| format!("  let {definition} in\n")).collect(),
    };
    let assignments = failure.heap.iter().flat_map(|heap| &heap.assignments);
    let shared = shared.into_iter().chain(assignments.map(|statement| format!("  {statement};\n")));
    let results = failure.choices.iter().filter(|choice| choice.source == Source::Function);
    let results = results.map(|choice| format!("  Replay__.result ({});\n", choice.value));
    format!("# 1 \"(the failing call)\"\nlet _ =\n{}  {call}\n", shared.chain(results).format(""))
}

/// A file whose name is no module's still runs, though nothing can refer to it.
fn module_name(path: &str) -> String {
    let mut name = Path::new(path).file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    name.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    let is_name = name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_'".contains(it));
    if is_name { name } else { "_".into() }
}

/// Turns each `external f : t = "name"` that makes a choice into a `let` on the same lines.
fn with_replayed_externals(program: &Program, file: u32, text: &[u8]) -> Vec<u8> {
    let mut text = text.to_vec();
    for declaration in externals(program, file).into_iter().rev() {
        let Some(rest) = text.get(declaration.clone()).and_then(|d| d.strip_prefix(b"external"))
        else {
            continue;
        };
        let quote = rest.iter().position(|&byte| byte == b'"').unwrap_or(rest.len());
        let (typed_name, primitive) = rest.split_at(quote);
        let function = format!("fun {}-> Replay__.choose ()", "_ ".repeat(arity(typed_name)));
        let line_ends = primitive.iter().copied().filter(|&byte| byte == b'\n').collect_vec();
        let definition = [b"let", typed_name, function.as_bytes(), &line_ends].concat();
        text.splice(declaration, definition);
    }
    text
}

/// The declaration of each `external` that makes a choice, in order.
fn externals(program: &Program, file: u32) -> Vec<Range<usize>> {
    let choices = program.exprs.iter().filter(|expr| {
        matches!(expr.kind, ExprKind::Choose(Chooser::External(_))) && expr.span.file == file
    });
    let spans = choices.map(|expr| expr.span).sorted().dedup();
    spans.map(|span| span.start as usize..span.end as usize).collect()
}

/// The number of arrows outside brackets and comments.
fn arity(ty: &[u8]) -> usize {
    let mut depth = 0;
    let is_outer_arrow = |pair: &&[u8]| {
        depth += i32::from(pair[0] == b'(') - i32::from(pair[0] == b')');
        depth == 0 && *pair == b"->"
    };
    ty.windows(2).filter(is_outer_arrow).count()
}
