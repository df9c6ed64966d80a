//! When a law is worth an instance.

use egg::{ENodeOrVar, Id, Pattern, PatternAst};
use hornpipe_logic::{Equation, FunctionId, Instance, Law, Op, Term};

use super::Signature;
use super::language::Node;

/// A law with the terms that call for it.
#[derive(Clone)]
pub struct Rule {
    pub(super) pattern: Pattern<Node>,
    /// Further terms that must be at hand already.
    pub(super) context: Vec<Term>,
    pub(super) instance: Instance,
    pub(super) formula: Term,
    /// Variables from this number on are the pattern's. The others stand for themselves.
    pub(super) first: u32,
}

impl Rule {
    /// Gives `instance`, which says `formula`, wherever all of `triggers` occur.
    ///
    /// The variables from number `first` on match anything, and the first trigger has them all.
    pub fn new(triggers: &[Term], instance: Instance, formula: Term, first: u32) -> Self {
        fn add(term: &Term, first: u32, pattern: &mut PatternAst<Node>) -> Id {
            let node = match term.as_var().filter(|var| var.id >= first) {
                Some(var) => ENodeOrVar::Var(egg::Var::from_u32(var.id)),
                None => ENodeOrVar::ENode(Node::of(term, |part| add(part, first, pattern))),
            };
            pattern.add(node)
        }
        let mut pattern = PatternAst::default();
        add(&triggers[0], first, &mut pattern);
        Self {
            pattern: Pattern::new(pattern),
            context: triggers[1..].to_vec(),
            instance,
            formula,
            first,
        }
    }
}

/// The rules by which a function moves a constructor out of its arguments, as `rev (d :: t)` gives
/// `rev t @ [d]`. They lead to calls on parts only, so rewriting with them ends.
pub fn wave_rules(signature: &Signature, id: FunctionId) -> Vec<Rule> {
    let function = &signature.functions[id];
    let whole = function.equation();
    let equations = match signature.descent(id) {
        None => Vec::new(),
        Some([]) => vec![whole],
        Some([position]) => {
            let subject = whole.patterns[*position].as_var();
            subject.map_or(Vec::new(), |subject| whole.split(subject, &signature.datatypes))
        }
        Some(_) => function.equations(&signature.datatypes).unwrap_or_default(),
    };
    let rule = |Equation { patterns, .. }| {
        let instance = Instance { law: Law::Definition(id), arguments: patterns };
        let formula = definition(signature, &instance);
        Rule::new(&[signature.call(id, instance.arguments.clone())], instance, formula, 0)
    };
    equations.into_iter().map(rule).collect()
}

/// What an instance of a definition says, with `x` for `hd x :: tl x`.
///
/// A definition rebuilds a value only where it has tested it, and rewriting would take the copy
/// apart for ever.
pub(super) fn definition(signature: &Signature, instance: &Instance) -> Term {
    fn refold(term: &Term, signature: &Signature) -> Term {
        let term = term.map_operands(|part| refold(part, signature));
        if let Some((Op::Construct(constructor), fields @ [first, ..])) = term.as_app()
            && let Some((Op::Field(..), [whole])) = first.as_app()
            && whole.sort() == term.sort()
            && constructor.fields_of(whole, &signature.datatypes) == fields
        {
            return whole.clone();
        }
        term
    }
    refold(&instance.formula(&signature.functions.raw, &[]), signature)
}
