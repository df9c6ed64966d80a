//! Which functions are called with arbitrary arguments, and the code of those calls.

use std::collections::HashMap;
use std::rc::Rc;

use hornpipe_core::{Binding, Chooser, DataId, Entry, ExprId, ExprKind, Input, Origin, VarId};
use hornpipe_logic::{Diagnostic, Span};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Elaborator;
use super::module::MainFile;
use super::scope::{Known, Module, Referent, Scope, Value};
use crate::infer::{Shape, UNIT};
use crate::ocaml::ast::{self, ItemKind, Label, Path, PatternKind};
use crate::ocaml::{is_identifier, parse_argument, parse_definition};
use crate::{Library, Options, Result, counted, suggestion, unsupported};

/// A value, and its name at the end of the main file.
#[derive(Clone)]
struct Target<'a> {
    name: String,
    known: Known<'a>,
}

impl Target<'_> {
    /// Its name without a path or parentheses.
    fn own_name(&self) -> &str {
        let (name, before) =
            self.name.strip_suffix(" )").map_or((&*self.name, '.'), |it| (it, ' '));
        name.rsplit(before).next().unwrap_or(name)
    }

    fn variable(&self) -> Option<VarId> {
        match self.known.referent {
            Referent::Variable(var) => Some(var),
            _ => None,
        }
    }
}

/// Whether an item is there to be run: `let () = ...`, `let _ = ...` or a bare expression.
pub(crate) fn is_script(item: &ast::Item) -> bool {
    fn binds_nothing(pattern: ast::Pattern) -> bool {
        match *pattern.kind {
            PatternKind::Annotated(inner, _) => binds_nothing(inner),
            kind => matches!(kind, PatternKind::Any | PatternKind::Tuple([])),
        }
    }
    match item.kind {
        ItemKind::Let(bindings) => {
            bindings.each.iter().any(|binding| binds_nothing(binding.pattern))
        }
        kind => matches!(kind, ItemKind::Expr(_)),
    }
}

fn is_used_only_in(code: &FxHashSet<ExprId>, uses: Option<&Vec<ExprId>>) -> bool {
    uses.into_iter().flatten().all(|reference| code.contains(reference))
}

/// Collects the values of a module and of those inside it, which shorter names come before.
fn collect_targets<'a>(scope: &Scope<'a>, path: &str, targets: &mut Vec<Target<'a>>) {
    for (name, value) in scope.values.iter().sorted_by_key(|(name, _)| *name) {
        if let Value::Known(known) = value {
            let name = if is_identifier(name) {
                format!("{path}{name}")
            } else {
                format!("{path}( {name} )")
            };
            targets.push(Target { name, known: **known });
        }
    }
    for (name, module) in scope.modules.iter().sorted_by_key(|(name, _)| *name) {
        if let Module::Structure(inner) = module {
            collect_targets(inner, &format!("{path}{name}."), targets);
        }
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn entries(&mut self, main: &MainFile<'a>, options: &'a Options) -> Result<()> {
        let definitions: FxHashMap<_, _> =
            self.draft.top_level.iter().flat_map(Binding::definitions).collect();
        let contracts: FxHashMap<_, _> =
            self.contracts.iter().map(|each| (each.function, each.clone())).collect();
        let mut calls = Vec::new();
        for target in self.targets(main, options)? {
            let var = target.variable();
            let span = var
                .filter(|var| definitions.contains_key(var))
                .map(|var| self.draft.variables[var].span);
            self.here = span.unwrap_or(Span { file: main.file, ..Span::default() });
            let contracted = var.and_then(|var| contracts.get(&var));
            let definition = var.and_then(|var| definitions.get(&var).copied());
            let (entry, function) = self.entry(&target, definition, contracted.is_some())?;
            self.unguarded.insert(function);
            calls.push((entry, contracted, self.here));
        }
        // A contract was written where its types were not yet abstract.
        self.types().reveal();
        for (mut entry, contracted, span) in calls {
            if let Some(contracted) = contracted {
                entry.specification = contracted.specification;
                let arguments: Vec<_> = entry.inputs.iter().map(|input| input.var).collect();
                entry.body =
                    self.at(span, |this| this.assuming(contracted, &arguments, entry.body))?;
            }
            self.draft.entries.push(entry);
        }
        Ok(())
    }

    fn targets(&mut self, main: &MainFile<'a>, options: &'a Options) -> Result<Vec<Target<'a>>> {
        if let Some(name) = &options.entry {
            return Ok(vec![self.named_target(name, main)?]);
        }
        let mut targets = Vec::new();
        for var in self.contracts.iter().map(|contracted| contracted.function) {
            let known = Known { scheme: self.scheme_of(var), referent: Referent::Variable(var) };
            targets.push(Target { name: self.draft.variables[var].name.to_string(), known });
        }
        if main.exports.values.contains_key("main") {
            targets.push(self.main(main)?);
        } else if !main.items.iter().any(is_script) {
            let candidates = self.candidates(main, options);
            targets.extend(self.unused(candidates, main));
        }
        targets.retain(|target| self.is_function(target.known.scheme.ty));
        Ok(targets.into_iter().unique_by(Target::variable).collect())
    }

    fn main(&mut self, main: &MainFile<'a>) -> Result<Target<'a>> {
        let path = Path { modules: &[], name: "main", span: self.here };
        Ok(Target {
            name: "main".to_owned(),
            known: *self.known(main.exports.values["main"], path)?,
        })
    }

    fn named_target(&mut self, name: &'a str, main: &MainFile) -> Result<Target<'a>> {
        let span = Span { file: main.file, ..Span::default() };
        let parts: Vec<_> = name.split('.').collect();
        let (modules, last) =
            (self.arena.alloc_slice_copy(&parts[..parts.len() - 1]), parts[parts.len() - 1]);
        let known = self.find_value(Path { modules, name: last, span });
        let known = *known.map_err(|_| {
            let hint = suggestion(name, main.exports.values.keys().copied());
            Diagnostic::new(span, format!("the entry `{name}` is not defined{hint}"))
        })?;
        if !self.is_function(known.scheme.ty) {
            return Err(Diagnostic::new(span, format!("the entry `{name}` is not a function")));
        }
        Ok(Target { name: name.to_owned(), known })
    }

    /// The values of the main file that its interface shows, and those of libraries that a caller
    /// could give any arguments.
    fn candidates(&mut self, main: &MainFile<'a>, options: &Options) -> Vec<Target<'a>> {
        let (mut own, mut offered) = (Vec::new(), Vec::new());
        collect_targets(main.interface.as_deref().unwrap_or(&main.exports), "", &mut own);
        for Library { module, used } in &options.libraries {
            let mut all = Vec::new();
            if let Some(Module::Structure(scope)) = main.outside.modules.get(&**module) {
                collect_targets(scope, &format!("{module}."), &mut all);
            }
            offered.extend(all.into_iter().filter(|target| !used.contains(target.own_name())));
        }
        let file = |target: &Target| Some(self.draft.variables[target.variable()?].span.file);
        own.retain(|target| file(target) == Some(main.file));
        offered.retain(|target| file(target).is_some_and(|file| file < main.file));
        offered.retain(|target| {
            let (parameters, _) = self.draft.types.uncurry(target.known.scheme.ty);
            let mut shapes =
                parameters.into_iter().flat_map(|(_, ty)| self.draft.types.reachable(ty));
            !shapes.any(|shape| matches!(shape, Shape::Named(id, _) if self.is_abstract(id, false)))
        });
        own.into_iter().chain(offered).collect()
    }

    /// The `targets` that nothing uses outside their own recursion.
    fn unused(&self, mut targets: Vec<Target<'a>>, main: &MainFile) -> Vec<Target<'a>> {
        let mut definitions = FxHashMap::default();
        for binding in &self.draft.top_level {
            if let Binding::Recursive(functions) = binding {
                let spans = functions.iter().map(|(_, value)| self.draft.exprs[*value].span);
                let spans: Rc<[Span]> = spans.sorted().collect();
                definitions.extend(functions.iter().map(|(var, _)| (*var, spans.clone())));
            }
        }
        let is_outside = |(reference, var): &(ExprId, VarId)| {
            let place = self.draft.exprs[*reference].span;
            !definitions.get(var).is_some_and(|spans| {
                let next = spans.partition_point(|own| own.start <= place.start);
                spans[..next]
                    .last()
                    .is_some_and(|own| own.file == place.file && place.end <= own.end)
            })
        };
        let uses = self.draft.uses(ExprId::new(0), self.draft.exprs.next_idx());
        let uses =
            uses.filter(is_outside).map(|(reference, var)| (var, reference)).into_group_map();
        let dead = match main.interface {
            Some(_) => self.dead_code(main, &targets, &uses),
            None => FxHashSet::default(),
        };
        targets.retain(|target| {
            target.variable().is_some_and(|var| is_used_only_in(&dead, uses.get(&var)))
        });
        targets.sort_by_key(Target::variable);
        targets
    }

    /// The expressions of the main file's functions that are not `shown`, and that nothing can call.
    fn dead_code(
        &self,
        main: &MainFile,
        shown: &[Target],
        uses: &HashMap<VarId, Vec<ExprId>>,
    ) -> FxHashSet<ExprId> {
        let contracted = self.contracts.iter().map(|contracted| contracted.function);
        let called: FxHashSet<_> =
            shown.iter().filter_map(Target::variable).chain(contracted).collect();
        let mut dead = FxHashSet::default();
        for definitions in self.draft.top_level.iter().rev().map(Binding::definitions) {
            if definitions.iter().all(|(var, value)| {
                matches!(self.kind(*value), ExprKind::Function(..))
                    && self.draft.variables[*var].span.file == main.file
                    && !called.contains(var)
                    && is_used_only_in(&dead, uses.get(var))
            }) {
                dead.extend(
                    self.draft.descendants(definitions.into_iter().map(|(_, value)| value)),
                );
            }
        }
        dead
    }

    /// The call of `target` on new inputs, and the reference to it in that call.
    fn entry(
        &mut self,
        target: &Target<'a>,
        definition: Option<ExprId>,
        has_contract: bool,
    ) -> Result<(Entry, ExprId)> {
        let function = self.reference(&target.known)?;
        let (parameters, result) = self.draft.types.uncurry(self.draft.exprs[function].ty);
        let written = match definition.map(|definition| self.kind(definition)) {
            Some(ExprKind::Function(written, _)) => written.clone(),
            _ => Vec::new(),
        };
        let mut inputs = Vec::new();
        for (position, (label, ty)) in parameters.into_iter().enumerate() {
            let written = written.get(position).map(|var| &self.draft.variables[*var]);
            let name =
                match (written.filter(|variable| variable.origin == Origin::User), label.name()) {
                    (Some(variable), _) => variable.name.to_string(),
                    (None, label) => {
                        label.map_or_else(|| format!("argument{}", position + 1), str::to_owned)
                    }
                };
            for shape in self.draft.types.reachable(ty) {
                if let Shape::Named(id, _) = shape {
                    self.admit_input(id, &target.name, has_contract)?;
                }
            }
            let label = label.name().map(|_| label.to_string().into());
            inputs.push(Input { var: self.declare_variable(&name, ty, self.here), label });
        }
        let arguments = inputs.iter().map(|input| self.var(input.var)).collect();
        let body = self.call(function, arguments, result);
        Ok((
            Entry { name: target.name.as_str().into(), inputs, body, specification: None },
            function,
        ))
    }

    /// Prepares for an input that holds values of a declared type.
    fn admit_input(&mut self, id: DataId, entry: &str, has_contract: bool) -> Result<()> {
        let declaration = &self.draft.types.declarations[id];
        if id == DataId::EXN {
            self.admit_exceptions()?;
        } else if self.is_abstract(id, has_contract) {
            let what = format!(
                "an arbitrary value of the abstract type `{}`, as an argument of the entry `{entry}`,",
                declaration.name
            );
            let mut refusal = unsupported(self.here, &what);
            refusal.message += "; write a `main` that builds the value";
            return Err(refusal);
        }
        Ok(())
    }

    /// Whether a caller could not make every value of the type that is hidden behind `id`.
    fn is_abstract(&self, id: DataId, has_contract: bool) -> bool {
        let declaration = &self.draft.types.declarations[id];
        self.library.owner(id).is_some()
            || declaration.hidden && declaration.constructors.is_empty() && !has_contract
    }

    fn admit_exceptions(&mut self) -> Result<()> {
        if let Some(span) = self.local_exception {
            // No caller could pass one that is yet to be made.
            let what = "a local exception in a program that takes arbitrary exceptions";
            return Err(unsupported(span, what));
        }
        if self.draft.other_exception.is_none() {
            self.draft.other_exception = Some(self.foreign_exception());
        }
        Ok(())
    }

    /// Prepares for the values that quantifiers choose, which are as arbitrary as inputs.
    pub(super) fn admit_witnesses(&mut self) -> Result<()> {
        let is_witness = |kind: &ExprKind| matches!(kind, ExprKind::Choose(Chooser::Contract));
        let chosen = self.draft.exprs.iter().filter(|expr| is_witness(&expr.kind));
        let chosen = chosen.map(|expr| (expr.ty, expr.span)).collect();
        for (ty, span) in self.with_instances(chosen) {
            // A chosen value is new, so it could not be a block that the program already has.
            if self.draft.types.is_mutable(ty) {
                return Err(unsupported(span, "a quantifier over mutable values"));
            }
            for shape in self.draft.types.reachable(ty) {
                match shape {
                    Shape::Named(DataId::EXN, _) => self.admit_exceptions()?,
                    Shape::Named(id, _) if self.library.owner(id).is_some() => {
                        return Err(unsupported(span, "a quantifier over sets or maps"));
                    }
                    Shape::Arrow(..) => {
                        return Err(unsupported(span, "a quantifier over functions"));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Makes the only entry a call on the given arguments, among which may be definitions.
    pub(super) fn call_entry(
        &mut self,
        main: &MainFile<'a>,
        options: &'a Options,
        texts: &'a [String],
    ) -> Result<()> {
        self.here = Span { file: main.file, ..Span::default() };
        let target =
            match &options.entry {
                Some(name) => self.named_target(name, main)?,
                None if main.exports.values.contains_key("main") => self.main(main)?,
                None if texts.is_empty() => return Ok(()),
                None => match &self.targets(main, options)?[..] {
                    [only] => only.clone(),
                    _ => return self.error(
                        "there is no `main` to take the arguments; name a function with `--entry`",
                    ),
                },
            };
        let (mut steps, mut arguments) = (Vec::new(), Vec::new());
        for (file, text) in (main.file + 1..).zip(texts) {
            match parse_definition(self.arena, file, text.as_bytes()) {
                Some(bindings) => self.local_bindings(bindings, &mut steps)?,
                None => arguments.push(parse_argument(self.arena, file, text.as_bytes())?),
            }
        }
        if let Some(var) = target.variable().filter(|var| !self.draft.library.contains_key(var)) {
            self.here = self.draft.variables[var].span;
        }
        let function = self.reference(&target.known)?;
        let mut body = self.apply(function, &arguments)?;
        let (missing, result) = self.draft.types.uncurry(self.draft.exprs[body].ty);
        match missing[..] {
            [] => {}
            [(Label::None, ty)]
                if arguments.is_empty() && matches!(self.types().shape(ty), Shape::Tuple([])) =>
            {
                let unit = self.build(ExprKind::Tuple(Vec::new()), UNIT);
                body = self.call(body, vec![unit], result);
            }
            _ => {
                let (more, [ty]) = (
                    counted(missing.len(), "more argument"),
                    self.draft.types.show([self.type_of(function)]),
                );
                return self.error(format!("`{}` has type `{ty}` and needs {more}", target.name));
            }
        }
        let (name, body) = (target.name.into(), self.after_steps(steps, body));
        self.draft.entries.push(Entry { name, inputs: Vec::new(), body, specification: None });
        Ok(())
    }
}
