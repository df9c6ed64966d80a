//! Decides what gets a template, and over which variables.

use std::sync::Arc;

use hornpipe_logic::hochc::{Expr, HigherSort, Slot, Symbol, Template, Typing};
use hornpipe_logic::{Binder, Name, Term, VarSet};
use rustc_hash::FxHashMap;

use super::Refiner;
use crate::higher::Policy;
use crate::higher::analysis::Component;
use crate::higher::context::Context;
use crate::higher::value::{Env, Value};

/// Up to these weights, a closure that is used in several places is copied to each. Copying a
/// function makes it polyvariant, while copying a continuation only splits paths.
const FUNCTION_COPY_LIMIT: u32 = 400;
const CONTINUATION_COPY_LIMIT: u32 = 10;
/// Up to this size, a term is copied to each of its uses.
const TERM_COPY_LIMIT: u32 = 16;
/// An argument whose type has more variables keeps only so many at each end.
const MOST_GHOSTS: usize = 12;
const KEPT_GHOSTS: usize = 3;

impl Refiner<'_> {
    /// What `name` stands for when it is given `value`: that value, or a name for it if it is
    /// too large to copy to each use.
    pub(super) fn share(&mut self, name: Symbol, value: Value, context: &mut Context) -> Value {
        let declared = &self.problem.symbols[name];
        match &value {
            Value::Individual(term) if term.size() > TERM_COPY_LIMIT => {
                let variable = self.clauses.variable(declared.name.clone(), term.sort().clone());
                let bounds = self.spreads.define(&variable, term);
                context.assume(Term::and([variable.equals(term)].into_iter().chain(bounds)));
                Value::Individual(variable)
            }
            Value::Closure(_) if self.analysis.mentions[name] > 1 => {
                let takes_relations = declared.sort.parameters().iter().any(|p| p.is_relation());
                let only_splits_paths = declared.is_continuation && !takes_relations;
                let limit = if only_splits_paths || self.fuel == 0 {
                    CONTINUATION_COPY_LIMIT
                } else {
                    FUNCTION_COPY_LIMIT
                };
                if value.weight(&self.analysis) <= limit {
                    return value;
                }
                let mut ghosts = VarSet::default();
                value.collect_vars(&mut ghosts);
                let parameters = anonymous(declared.sort.parameters());
                let ty = self.quantified_type(&declared.name, &ghosts, parameters);
                self.pending.push_back((value, ty.clone()));
                ty
            }
            _ => value,
        }
    }

    /// Applies a relation of the problem from outside its component.
    pub(super) fn call(
        &mut self,
        relation: Symbol,
        given: Vec<Value>,
        mut context: Context,
    ) -> Vec<Context> {
        let component = self.analysis.components[&relation].clone();
        let ty = if component.weight.is_none() || self.fuel == 0 {
            if !self.general.contains_key(&relation) {
                let types = self.give_types(&component, &VarSet::default(), Env::default());
                self.general.extend(types);
            }
            self.general[&relation].clone()
        } else if component.is_recursive {
            self.specialise(&component, relation, &given, &mut context)
        } else {
            return self.cases(&self.problem.relations[&relation], &Env::default(), given, context);
        };
        self.apply(&ty, given, context)
    }

    /// Gives `component` types for this one call of `entry`, and returns that of `entry`.
    fn specialise(
        &mut self,
        component: &Component,
        entry: Symbol,
        arguments: &[Value],
        context: &mut Context,
    ) -> Value {
        let problem = self.problem;
        let unchanging = component.unchanging(problem, entry);
        let parameters = |member: &Symbol| problem.relations[member].unfold().0;
        let mut fixed = Env::default();
        let mut ghosts = VarSet::default();
        for parameter in component.members.iter().flat_map(parameters) {
            let is_summarised =
                self.policy == Policy::Summarised && problem.symbols[*parameter].is_continuation;
            if !self.analysis.needed.contains(parameter) {
                let unused = match &problem.symbols[*parameter].sort {
                    HigherSort::First(_) => continue,
                    HigherSort::Relation(_) => Value::Top,
                };
                fixed.insert(*parameter, unused);
            } else if let Some(position) = unchanging.get(parameter).filter(|_| !is_summarised) {
                let value = self.share(*parameter, arguments[*position].clone(), context);
                let value = self.narrowed(*parameter, value, context);
                value.collect_vars(&mut ghosts);
                fixed.insert(*parameter, value);
            }
        }
        for (parameter, argument) in parameters(&entry).iter().zip(arguments) {
            let declared = &problem.symbols[*parameter];
            let is_open = fixed.get(*parameter).is_none();
            if is_open && declared.sort.is_relation() && !declared.is_continuation {
                argument.collect_vars(&mut ghosts);
            }
        }
        self.give_types(component, &ghosts, fixed)[&entry].clone()
    }

    /// `value`, with a type over only the oldest and the latest variables if its own has many.
    /// Otherwise each stage of a pipeline would have the ghosts of all the stages before it.
    fn narrowed(&mut self, name: Symbol, value: Value, context: &Context) -> Value {
        let declared = &self.problem.symbols[name];
        let mut scope = VarSet::default();
        if matches!(value, Value::Typed(_)) && !declared.is_continuation {
            value.collect_vars(&mut scope);
        }
        if scope.len() <= MOST_GHOSTS {
            return value;
        }
        scope.drain(KEPT_GHOSTS..scope.len() - KEPT_GHOSTS);
        let ty =
            self.quantified_type(&declared.name, &scope, anonymous(declared.sort.parameters()));
        let Value::Typed(typed) = &ty else { unreachable!("it is a type") };
        self.check(&value, typed, context.clone());
        ty
    }

    /// Makes a template for each member, specialised to the parameters that `env` binds.
    fn give_types(
        &mut self,
        component: &Component,
        ghosts: &VarSet,
        mut env: Env,
    ) -> FxHashMap<Symbol, Value> {
        let problem = self.problem;
        let mut types = FxHashMap::default();
        for &relation in &component.members {
            let parameters = problem.relations[&relation].unfold().0.iter().map(|symbol| {
                let declared = &problem.symbols[*symbol];
                match env.get(*symbol) {
                    Some(Value::Individual(term)) => Parameter::Fixed(Some(over(ghosts, term))),
                    Some(_) => Parameter::Fixed(None),
                    None => Parameter::Open(declared.name.clone(), &declared.sort),
                }
            });
            let name = &problem.symbols[relation].name;
            let ty = self.quantified_type(name, ghosts, parameters.collect());
            if let Value::Typed(typed) = &ty {
                let template = typed.template.clone();
                self.typings.push(Typing { relation, ghosts: ghosts.len(), template });
            }
            env.insert(relation, ty.clone());
            types.insert(relation, ty);
        }
        for relation in &component.members {
            let (parameters, body) = problem.relations[relation].unfold();
            let open = parameters.iter().copied().filter(|p| env.get(*p).is_none()).collect();
            let definition = Value::closure(Expr::lambda(open, body.clone()), env.clone());
            self.pending.push_back((definition, types[relation].clone()));
        }
        types
    }

    fn quantified_type(&mut self, name: &str, ghosts: &VarSet, own: Vec<Parameter>) -> Value {
        let scope = ghosts.iter().map(|ghost| self.clauses.binder(ghost)).collect();
        let template = self.template(name, scope, own);
        Value::typed(template, ghosts.iter().cloned().map(Term::from).collect())
    }

    /// Refinements may depend on every individual parameter, wherever it stands.
    fn template(
        &mut self,
        name: &str,
        mut scope: Vec<Binder>,
        parameters: Vec<Parameter>,
    ) -> Arc<Template> {
        for parameter in &parameters {
            if let Parameter::Open(name, HigherSort::First(sort)) = parameter {
                scope.push(Binder { name: name.clone(), sort: sort.clone() });
            }
        }
        let predicate = self.clauses.predicate(name, scope.clone());
        let slots = parameters.into_iter().map(|parameter| match parameter {
            Parameter::Fixed(term) => Slot::Fixed(term),
            Parameter::Open(_, HigherSort::First(_)) => Slot::Individual,
            Parameter::Open(own, HigherSort::Relation(sorts)) => {
                let name = format!("{name}_{own}");
                Slot::Relation(self.template(&name, scope.clone(), anonymous(sorts)))
            }
        });
        Arc::new(Template { predicate, slots: slots.collect() })
    }
}

/// A parameter for which a template is to have a slot.
enum Parameter<'a> {
    Open(Name, &'a HigherSort),
    Fixed(Option<Term>),
}

fn anonymous(sorts: &[HigherSort]) -> Vec<Parameter<'_>> {
    let name = |sort: &HigherSort| if sort.is_relation() { "k" } else { "v" };
    sorts.iter().map(|sort| Parameter::Open(name(sort).into(), sort)).collect()
}

/// `term` with each ghost numbered by its position.
fn over(ghosts: &VarSet, term: &Term) -> Term {
    term.substitute(&|var| Some(Term::var(ghosts.get_index_of(var)? as u32, var.sort.clone())))
}
